package query

// serialize reads JSON_SERIALIZE or VECTOR_SERIALIZE, of a value of that type, into a LOB.
func (p *parser) serialize(typ string) expr {
	p.expect("(")
	operand := p.operand()
	p.expect("RETURNING")
	result := "CLOB"
	if typ == "JSON" && p.accept("BLOB") {
		result = "BLOB"
	} else {
		p.expect("CLOB")
	}
	p.expect(")")
	p.plainColumn = ""
	return func(f *frame) any {
		value := operand(f)
		if value == nil {
			return nil
		}
		if opaque, _ := value.(Opaque); opaque.Type != typ {
			f.check(Errorf(932, "inconsistent datatypes: expected %s", typ))
		}
		return Opaque{result, Text(value)}
	}
}

// castToText reads CAST(… AS VARCHAR2(n)).
func (p *parser) castToText() expr {
	p.expect("(")
	operand := p.operand()
	p.expect("AS", "VARCHAR2", "(")
	p.value()
	p.expect(")", ")")
	p.plainColumn = ""
	return func(f *frame) any { return normal(Text(operand(f))) }
}
