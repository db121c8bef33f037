package oracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/sijms/go-ora/v2/converters"

	"github.com/redoline/redoline/internal/retry"
)

// InContainer returns a connector whose sessions have moved to a container,
// such as the pdb of Connector. For an empty name they stay where they start.
func InContainer(c driver.Connector, container string) driver.Connector {
	if container == "" {
		return c
	}
	move := "CONTAINER = " + Quote(container)
	if base, ok := c.(charsetConnector); ok {
		return containerConnector{base, container, move}
	}
	return settingsConnector{c, []string{move}}
}

// A charsetConnector's sessions convert text by the character sets that they log on with.
type charsetConnector interface {
	driver.Connector
	logOn(ctx context.Context, sets *charsets) (driver.Conn, error)
}

// charsets are a container's two character sets.
type charsets struct {
	database, national converters.IStringConverter
}

func (c *charsets) equal(other *charsets) bool {
	return c.database.GetLangID() == other.database.GetLangID() && c.national.GetLangID() == other.national.GetLangID()
}

// A containerConnector moves each session to a container. The driver agrees with the
// server on that container's character sets, but goes on converting by those of its log-on.
type containerConnector struct {
	charsetConnector
	container, setting string
}

// WholeLOBs implements ForWholeLOBs for this connector.
func (c containerConnector) WholeLOBs() driver.Connector {
	return InContainer(ForWholeLOBs(c.charsetConnector), c.container)
}

var errMisread = errors.New("the driver misreads its text")

func (c containerConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, sets, err := c.connect(ctx, nil)
	if errors.Is(err, errMisread) {
		conn, _, err = c.connect(ctx, sets)
	}
	if errors.Is(err, errMisread) {
		err = retry.Permanent(fmt.Errorf("%s has other character sets than the container of the service, and %w; "+
			"for a target, use the pluggable database's own service, without the option pdb", c.container, err))
	}
	return conn, err
}

// connect logs on with some character sets, moves, and returns those of the container.
func (c containerConnector) connect(ctx context.Context, sets *charsets) (driver.Conn, *charsets, error) {
	conn, err := c.logOn(ctx, sets)
	if err != nil {
		return nil, nil, err
	}
	sets, err = c.move(ctx, conn)
	if err != nil {
		_ = conn.Close() // err is the one to report
		return nil, sets, err
	}
	return conn, sets, nil
}

func (c containerConnector) move(ctx context.Context, conn driver.Conn) (*charsets, error) {
	from, err := readCharsets(ctx, conn)
	if err != nil {
		return nil, err
	}
	if err := alterSession(ctx, conn, c.setting); err != nil {
		return nil, err
	}
	to, err := readCharsets(ctx, conn)
	if err != nil || to.equal(from) {
		return to, err
	}
	return to, checkText(ctx, conn, sampleLetter(from.database, to.database))
}

const charsetsQuery = `SELECT TO_CHAR(NLS_CHARSET_ID('CHAR_CS')), TO_CHAR(NLS_CHARSET_ID('NCHAR_CS')) FROM DUAL`

func readCharsets(ctx context.Context, conn driver.Conn) (*charsets, error) {
	row, err := queryRow(ctx, conn, charsetsQuery)
	if err != nil {
		return nil, fmt.Errorf("read the character sets: %w", err)
	}
	var sets [2]converters.IStringConverter
	for i := range sets {
		id, _ := strconv.Atoi(row[i])
		sets[i] = converters.NewStringConverter(id)
		if sets[i] == nil {
			return nil, retry.Permanent(fmt.Errorf("the database has the character set with id %q, which this version cannot read", row[i]))
		}
	}
	return &charsets{sets[0], sets[1]}, nil
}

// sampleLetter returns a letter that is in both sets, and outside ASCII if there is such a one.
func sampleLetter(sets ...converters.IStringConverter) rune {
	for _, letter := range "éąЖΩאعก中あ한" {
		lacks := func(set converters.IStringConverter) bool {
			return set.Decode(set.Encode(string(letter))) != string(letter)
		}
		if !slices.ContainsFunc(sets, lacks) {
			return letter
		}
	}
	return 'A'
}

// checkText has the server send a letter in both its character sets.
func checkText(ctx context.Context, conn driver.Conn, letter rune) error {
	row, err := queryRow(ctx, conn, fmt.Sprintf(`SELECT TO_CHAR(UNISTR('\%04X')), UNISTR('\%04X') FROM DUAL`, letter, letter))
	if err != nil {
		return fmt.Errorf("try the character sets: %w", err)
	}
	if row[0] != string(letter) || row[1] != string(letter) {
		return errMisread
	}
	return nil
}

// queryRow returns the first row of a query whose values are texts.
func queryRow(ctx context.Context, conn driver.Conn, query string) (Row, error) {
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(values); err != nil {
		return nil, err
	}
	row := make(Row, len(values))
	for i, v := range values {
		row[i], _ = v.(string)
	}
	return row, nil
}
