package site

import "github.com/pelletier/go-toml/v2/unstable"

func (d *document) expression(node *unstable.Node) {
	if node.Kind == unstable.KeyValue {
		d.assign(d.current, node)
		return
	}
	d.current = d.open(node)
	if d.current == nil {
		d.current = &value{kind: unstable.Table}
	}
}

// open returns the table that a [header] or [[header]] begins, or nil if TOML forbids it.
func (d *document) open(header *unstable.Node) *value {
	table := d.root
	for keys := header.Key(); keys.Next(); {
		key, line := d.data(keys.Node()), d.lineOf(keys.Node())
		next := table.get(key)
		if keys.IsLast() && header.Kind == unstable.ArrayTable {
			if next == nil {
				next = table.add(&value{kind: unstable.ArrayTable, key: key, line: line})
			}
			if next.kind != unstable.ArrayTable {
				return d.repeated(next, line)
			}
			table = &value{kind: unstable.Table, made: byHeader, key: key, line: line}
			next.items = append(next.items, table)
			break
		}
		if next == nil {
			next = table.add(&value{kind: unstable.Table, key: key, line: line})
		}
		switch {
		case keys.IsLast() && next.kind == unstable.Table && next.made == implied:
			next.made, next.line = byHeader, line
		case keys.IsLast():
			return d.repeated(next, line)
		case next.kind == unstable.ArrayTable:
			next = next.items[len(next.items)-1]
		case next.kind != unstable.Table || next.made == inline:
			return d.repeated(next, line)
		}
		table = next
	}
	return table
}

// assign puts a key, which may be dotted, and its value into a table.
func (d *document) assign(table *value, pair *unstable.Node) {
	for keys := pair.Key(); keys.Next(); {
		key, line := d.data(keys.Node()), d.lineOf(keys.Node())
		switch next := table.get(key); {
		case next == nil && keys.IsLast():
			table.add(d.convert(pair.Value(), key))
		case next == nil:
			table = table.add(&value{kind: unstable.Table, made: byDottedKey, key: key, line: line})
		case keys.IsLast() || next.made != byDottedKey:
			d.repeated(next, line)
			return
		default:
			table = next
		}
	}
}

func (d *document) convert(node *unstable.Node, key string) *value {
	v := &value{kind: node.Kind, key: key, line: d.lineOf(node)}
	switch node.Kind {
	case unstable.InlineTable:
		v.kind, v.made = unstable.Table, inline
		for pairs := node.Children(); pairs.Next(); {
			d.assign(v, pairs.Node())
		}
	case unstable.Array:
		for items := node.Children(); items.Next(); {
			v.items = append(v.items, d.convert(items.Node(), key))
		}
	default:
		v.text = d.data(node)
	}
	return v
}

// repeated reports a second definition, and returns no table.
func (d *document) repeated(first *value, line int) *value {
	d.errorf(line, "%q is already defined on line %d", first.key, first.line)
	return nil
}
