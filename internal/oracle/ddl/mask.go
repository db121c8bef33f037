package ddl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/sqltoken"
)

// mask stands for a password. It is not valid SQL, so that a target which runs
// the statement fails rather than sets a password that anyone can read here.
const mask = "***"

// maskInText stands for a password in a string or comment, where a star before a slash would close the comment.
const maskInText = "(masked)"

// An edit replaces the bytes from pos up to end.
type edit struct {
	pos, end int
	with     string
}

// publishable returns a statement without its passwords and LogMiner's additions.
func publishable(text string) string {
	body := strings.TrimRight(text, "\x00; \t\r\n")
	text = body + strings.ReplaceAll(text[len(body):], "\x00", "")

	all, _ := sqltoken.All(text) // An unclosed string or comment must be masked too; the parser reports it.
	code := slices.DeleteFunc(slices.Clone(all), isComment)
	start := func() *parser { return &parser{text: text, tokens: code} }
	return apply(text, slices.Concat(start().passwords(), start().quotedPasswords(all), start().recycleBinName()))
}

// apply makes the edits. One that begins inside another only extends that.
func apply(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.pos, b.pos) })

	var out strings.Builder
	at := 0
	for _, e := range edits {
		if e.pos >= at {
			out.WriteString(text[at:e.pos])
			out.WriteString(e.with)
		}
		at = max(at, e.end)
	}
	out.WriteString(text[at:])
	return out.String()
}

// recycleBinName finds the AS "BIN$…" that LogMiner appends to DROP TABLE.
func (p *parser) recycleBinName() []edit {
	if !p.at("DROP TABLE") || !p.seek("AS") || !strings.HasPrefix(p.peek(0).Text, "BIN$") {
		return nil
	}
	start := len(strings.TrimRight(p.text[:p.peek(-1).Pos], " \t"))
	return []edit{{pos: start, end: p.peek(0).End}}
}

func (p *parser) passwords() []edit {
	grant := p.at("GRANT")
	keystore := p.at("ADMINISTER")
	pluggable := p.at("CREATE PLUGGABLE", "ALTER PLUGGABLE")
	var edits []edit
	for !p.done() {
		switch {
		case p.accept("IDENTIFIED BY EXTERNAL STORE"):
		case p.accept("IDENTIFIED BY VALUES", "IDENTIFIED BY"):
			edits = append(edits, p.password())
			for p.accept("REPLACE") || grant && p.accept(",") || keystore && p.accept("SET") {
				edits = append(edits, p.password())
			}
		case keystore && p.accept("SECRET", "MIGRATE USING"),
			pluggable && p.accept("ENCRYPT USING", "DECRYPT USING"),
			len(edits) > 0 && p.peek(1).Kind == sqltoken.Quoted && p.accept("REPLACE", "MIGRATE USING"):
			edits = append(edits, p.password())
		default:
			p.next()
		}
	}
	return slices.DeleteFunc(edits, func(e edit) bool { return e.pos == e.end })
}

// password steps over one password. One that lacks the quotes it needs is
// several tokens, and reaches to the next space.
func (p *parser) password() edit {
	first := p.next()
	end := first.End
	if first.Kind != sqltoken.Quoted && first.Kind != sqltoken.String {
		for !p.done() && p.peek(0).Pos == end && !p.at(",", ")", ";") {
			end = p.next().End
		}
	}
	if !p.done() && p.peek(0).Pos == end && !p.at(",", ")", ";") {
		return edit{first.Pos, end, mask + " "} // Its closing quote parted it from the next word.
	}
	return edit{first.Pos, end, mask}
}

var (
	accountStatement = regexp.MustCompile(`(?i)\b(?:(?:create|alter)\s+(?:user|role)|database\s+link|grant)\b`)
	literalPassword  = regexp.MustCompile(`(?i)\bidentified\s+by\s+(?:values\b(?:\s*'{1,2}([\w:;]+))?|("[^"']+"|[\pL\w$#]+))` +
		`(?:\s+replace\s+("[^"']+"|[\pL\w$#]+))?`)
)

// quotedPasswords finds the passwords of statements that stand in a comment, or
// in a string of PL/SQL. Prose such as "rows are identified by id" stays, and
// so do the strings of other statements, which are data.
func (p *parser) quotedPasswords(all []sqltoken.Token) []edit {
	program := !p.at("CREATE TABLE", "ALTER TABLE") && p.ahead("BEGIN", "DECLARE", "PACKAGE")
	var edits []edit
	var account bool // Dynamic SQL is often pieced together from several strings.
	for _, t := range all {
		if t.Kind != sqltoken.Comment && (t.Kind != sqltoken.String || !program) {
			account = account && !t.Is(";")
			continue
		}
		raw := p.text[t.Pos:t.End]
		account = account || accountStatement.MatchString(raw)
		if !account {
			continue
		}
		for _, m := range literalPassword.FindAllStringSubmatchIndex(raw, -1) {
			for span := range slices.Chunk(m[2:], 2) {
				if span[0] >= 0 {
					edits = append(edits, edit{t.Pos + span[0], t.Pos + span[1], maskInText})
				}
			}
		}
	}
	return edits
}
