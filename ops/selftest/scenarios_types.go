package selftest

import (
	"fmt"
	"strings"
)

// A Sample is a value of one type.
type Sample struct {
	// Column names a column for it, in lower case.
	Column, Type string
	// Literal is the value in SQL, and Text the canonical text that a copy must hold.
	Literal, Text string
}

// types returns the scenario that inserts, sets, clears and deletes each value.
func types(samples ...Sample) func(*player) {
	return func(p *player) {
		createSamples(p, samples)
		changeSamples(p, samples)
	}
}

// typesInSnapshot returns the one in which they are all there before the capture begins.
func typesInSnapshot(samples ...Sample) func(*player) {
	return func(p *player) {
		p.endCapture()
		createSamples(p, samples)
		changeSamples(p, samples)
		p.startCapture()
	}
}

func createSamples(p *player, samples []Sample) {
	for _, s := range samples {
		p.samples[s.Column] = s
	}
	p.create("{t}", "id NUMBER(9) PRIMARY KEY, "+list(samples, "%[1]s %[2]s"))
}

func changeSamples(p *player, samples []Sample) {
	for id := 1; id <= 3; id++ {
		p.exec(fmt.Sprintf("INSERT INTO {t} (id, %s) VALUES (%d, %s)", list(samples, "%[1]s"), id, list(samples, "%[3]s")))
	}
	p.exec("INSERT INTO {t} (id) VALUES (4)")
	p.exec("INSERT INTO {t} (id) VALUES (5)")
	p.exec("UPDATE {t} SET " + list(samples, "%[1]s = NULL") + " WHERE id = 2")
	p.exec("DELETE FROM {t} WHERE id = 3")
	p.exec("UPDATE {t} SET " + list(samples, "%[1]s = %[3]s") + " WHERE id = 4")
}

// list fills a format with each sample's column, type and literal.
func list(samples []Sample, format string) string {
	var items []string
	for _, s := range samples {
		items = append(items, fmt.Sprintf(format, s.Column, s.Type, s.Literal))
	}
	return strings.Join(items, ", ")
}
