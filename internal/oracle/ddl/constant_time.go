package ddl

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/redoline/redoline/schema"
)

// literalMasks are the forms of DATE '…' and TIMESTAMP '…'.
var literalMasks = map[string][]string{
	"DATE": {"YYYY-MM-DD"},
	"TIMESTAMP": {
		"YYYY-MM-DD HH24:MI:SS", "YYYY-MM-DD HH24:MI:SS.FF",
		"YYYY-MM-DD HH24:MI:SS TZH:TZM", "YYYY-MM-DD HH24:MI:SS.FF TZH:TZM",
	},
}

func (p *parser) timeLiteral() literal {
	form := p.next().Text
	masks, plain := literalMasks[form]
	var text string
	if plain {
		text = p.stringText()
	} else {
		p.expect("(")
		text = p.stringText()
		p.expect(",")
		masks = []string{strings.ToUpper(p.stringText())}
		if p.accept(",") && !strings.EqualFold(p.stringText(), "NLS_CALENDAR=GREGORIAN") {
			p.failf("the conversion has settings of its own")
		}
		p.expect(")")
	}
	for _, mask := range masks {
		if l, ok := readTime(strings.Trim(text, " "), strings.Trim(mask, " ")); ok {
			return l
		}
	}
	p.failf("the time does not match a complete numeric mask")
	return literal{}
}

// maskFields are the numeric elements of a mask, each before any that it begins with.
var maskFields = []struct {
	element *regexp.Regexp
	name    string
	digits  *regexp.Regexp
}{
	{regexp.MustCompile(`^S?YYYY`), "year", regexp.MustCompile(`^\d{4}`)},
	{regexp.MustCompile(`^MM`), "month", twoDigits},
	{regexp.MustCompile(`^DD`), "day", twoDigits},
	{regexp.MustCompile(`^HH24`), "hour", twoDigits},
	{regexp.MustCompile(`^MI`), "minute", twoDigits},
	{regexp.MustCompile(`^SS`), "second", twoDigits},
	{regexp.MustCompile(`^FF[1-9]?`), "fraction", regexp.MustCompile(`^\d{1,9}`)},
	{regexp.MustCompile(`^TZH:TZM`), "zone", regexp.MustCompile(`^[-+]\d\d:\d\d`)},
	{regexp.MustCompile(`^("T"|[-/.,: ])`), "", regexp.MustCompile(`^[-/.,: T]`)},
}

var twoDigits = regexp.MustCompile(`^\d\d?`)

// readTime matches a text to a mask that gives at least year, month and day.
// Oracle would take a missing year or month from the clock.
func readTime(text, mask string) (literal, bool) {
	fields := map[string]string{}
	for mask != "" {
		var element, name, value string
		for _, f := range maskFields {
			element = f.element.FindString(mask)
			if element != "" {
				name, value = f.name, f.digits.FindString(text)
				break
			}
		}
		if value == "" || name != "" && fields[name] != "" {
			return literal{}, false
		}
		fields[name] = value
		mask, text = mask[len(element):], text[len(value):]
	}
	// Oracle has no year 0.
	if text != "" || fields["year"] < "0001" || fields["month"] == "" || fields["day"] == "" {
		return literal{}, false
	}
	l := literal{schema.Timestamp, fmt.Sprintf("%s-%02s-%02sT%02s:%02s:%02s.%s%s",
		fields["year"], fields["month"], fields["day"],
		fields["hour"], fields["minute"], fields["second"], cmp.Or(fields["fraction"], "0"), fields["zone"])}
	if fields["zone"] != "" {
		l.kind = schema.TimestampTZ
	}
	return l, true
}

var (
	yearsToMonths = regexp.MustCompile(`^\+?(-?)(\d+)-(\d+)$`)
	daysToSeconds = regexp.MustCompile(`^\+?(-?)(\d+) (\d+):(\d+):(\d+(?:\.\d+)?)$`)
)

// units gives the full form of an interval that is written in one unit.
var units = map[string]string{
	"YEAR": "%s-0", "MONTH": "0-%s",
	"DAY": "%s 0:0:0", "HOUR": "0 %s:0:0", "MINUTE": "0 0:%s:0", "SECOND": "0 0:0:%s",
}

func (p *parser) intervalLiteral() literal {
	text, unit := p.stringText(), p.peek(0).Text
	var t schema.Type
	if form := units[unit]; form != "" && p.at(unit) && !p.peek(1).Is("TO") && !p.peek(1).Is("(") {
		p.next()
		text, t = fmt.Sprintf(form, text), schema.Type{Kind: schema.IntervalDS, Precision: 2, Scale: 6}
		if unit == "YEAR" || unit == "MONTH" {
			t = schema.Type{Kind: schema.IntervalYM, Precision: 2}
		}
	} else {
		t = p.intervalType()
	}
	l, ok := readInterval(text, t)
	if !ok {
		p.failf("the interval is not in its plain form")
	}
	return l
}

func readInterval(text string, t schema.Type) (literal, bool) {
	form, iso := daysToSeconds, "${1}P${2}DT${3}H${4}M${5}S"
	if t.Kind == schema.IntervalYM {
		form, iso = yearsToMonths, "${1}P${2}Y${3}M"
	}
	canonical, err := t.Parse(form.ReplaceAllString(text, iso))
	return literal{t.Kind, canonical}, err == nil && form.MatchString(text) && t.Holds(canonical)
}
