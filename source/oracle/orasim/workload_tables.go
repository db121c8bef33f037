package orasim

import (
	"fmt"
	"slices"
)

// A blueprint is a table that a workload starts with.
type blueprint struct {
	name string
	Spec
}

var (
	scalarTypes = []Type{
		AnyNumber, Integer, Number(4, 0), Number(18, 0), Number(38, 0), Number(10, 2), Number(38, 10), Number(5, -2),
		Number(3, 7), Float(126), Float(20), BinaryFloat, BinaryDouble,
		Char(8), Char(4).InChars(), Varchar2(40), Varchar2(12).InChars(), NChar(6), NVarchar2(30), Raw(24),
		Date, Timestamp(0), Timestamp(6), Timestamp(9), TimestampTZ(6), TimestampTZ(9), TimestampLTZ(6),
		IntervalYM(2), IntervalYM(5), IntervalDS(2, 6), IntervalDS(5, 9),
	}
	lobTypes = []Type{CLOB, NCLOB, BLOB}
)

func blueprints() []blueprint {
	id := Column{Name: "ID", Type: Number(9, 0), NotNull: true}
	byID := []Key{{Columns: []string{"ID"}}}
	everyType := []Column{id}
	for i, t := range scalarTypes {
		everyType = append(everyType, Column{Name: fmt.Sprintf("C%d", i+1), Type: t})
	}
	return []blueprint{
		{"ORDERS", Spec{Keys: byID, Columns: []Column{
			{Name: "ID", Type: Number(9, 0)}, {Name: "AMOUNT", Type: Number(10, 2)}, {Name: "PLACED", Type: Date},
			{Name: "STATE", Type: Char(4), NotNull: true, Default: "new"}, {Name: "NOTE", Type: Varchar2(60)},
		}}},
		{"ORDER_LINE$", Spec{Logging: PrimaryKey, Keys: []Key{{Name: "PK", Columns: []string{"ORDER#", "SKU"}}}, Columns: []Column{
			{Name: "SKU", Type: Varchar2(20)}, {Name: "QUANTITY", Type: Integer}, {Name: "ORDER#", Type: AnyNumber},
			{Name: "PRICE$", Type: Number(12, 4)}, {Name: "SHIPPED", Type: TimestampTZ(6)},
		}}},
		{"Event Log", Spec{Columns: []Column{
			{Name: "LEVEL", Type: Number(2, 0)}, {Name: "Logged At", Type: Timestamp(6)}, {Name: "MESSAGE", Type: Varchar2(50)},
		}}},
		{"EVERY_TYPE", Spec{Keys: byID, Columns: everyType}},
		{"DOCUMENTS", Spec{Keys: byID, Columns: []Column{
			id, {Name: "BODY", Type: CLOB}, {Name: "TITLE", Type: NVarchar2(40)},
			{Name: "SUMMARY", Type: NCLOB}, {Name: "SCAN", Type: BLOB},
		}}},
		{"КЛИЕНТЫ", Spec{Keys: []Key{{Unique: true, Columns: []string{"КОД"}}}, Columns: []Column{
			{Name: "名前", Type: NVarchar2(20)}, {Name: "КОД", Type: Varchar2(24), NotNull: true}, {Name: "SINCE", Type: Date},
		}}},
		{"SALES#", Spec{
			Keys: byID, PartitionBy: "PERIOD", Partitions: []Partition{{"P1", "10"}, {"P2", "20"}},
			Columns: []Column{
				id, {Name: "PERIOD", Type: Number(6, 0), NotNull: true},
				{Name: "TOTAL", Type: AnyNumber}, {Name: "REGION", Type: Char(6)},
			},
		}},
		{"ESSAYS", Spec{Keys: []Key{{Name: "PK", Columns: []string{"ID"}}}, Columns: []Column{
			id, {Name: "DRAFT", Type: Varchar2(4000)}, {Name: "FINAL", Type: Varchar2(4000)}, {Name: "FOREIGN_TEXT", Type: NVarchar2(1000)},
		}}},
		{"ATTACHMENTS", Spec{Logging: PrimaryKey, Keys: []Key{{Columns: []string{"GUID"}}}, Columns: []Column{
			{Name: "GUID", Type: Raw(16)}, {Name: "CONTENT", Type: BLOB}, {Name: "KIND", Type: Varchar2(10)},
		}}},
	}
}

// contracts has every kind of large value. TERMS is a 32K string by its length in bytes alone.
func contracts() Spec {
	return Spec{Keys: []Key{{Columns: []string{"ID"}}}, Columns: []Column{
		{Name: "ID", Type: Number(9, 0), NotNull: true}, {Name: "PARTY", Type: Varchar2(30)}, {Name: "SPEC", Type: XMLType},
		{Name: "BODY", Type: CLOB}, {Name: "PREAMBLE", Type: Varchar2(8000)}, {Name: "TERMS", Type: Varchar2(4000).InChars()},
		{Name: "ANNEX", Type: CLOB}, {Name: "TRANSLATION", Type: NVarchar2(3000)},
		{Name: "SIGNED", Type: Boolean}, {Name: "CLAUSES", Type: JSON}, {Name: "EMBEDDING", Type: Vector},
	}}
}

// create makes the names of the blueprint's keys unique in the schema.
func (w *Load) create(s *subject, spec Spec) error {
	spec.Keys = slices.Clone(spec.Keys)
	for i, k := range spec.Keys {
		if k.Name != "" {
			spec.Keys[i].Name = w.fresh(k.Name + "_")
		}
	}
	return errOf(s.CreateTable(s.String(), spec))
}

// fresh returns a name that has not been used, in any letter case.
func (w *Load) fresh(stems ...string) string {
	w.serial++
	return fmt.Sprint(pick(w.dice, stems...), w.serial)
}

func (w *Load) freshTable() string {
	return w.fresh("ITEMS_", "STOCK$", "BATCH#", "Old Stock ", "ЗАКАЗЫ_", "注文_")
}

func (w *Load) freshColumn() string {
	return w.fresh("EXTRA_", "COST$", "REF#", "Due By ", "ЦЕНА_", "数量_")
}
