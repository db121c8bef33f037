package xstream

import (
	"reflect"
	"testing"
)

// The texts are in format 1, as releases have stored them. Never edit one.
func TestStoredPositionsKeepTheirMeaning(t *testing.T) {
	tests := []struct {
		name, stored string
		want         position
	}{
		{
			"at the start",
			`{"reader":"xstream","dbid":7,"resetlogs":1,"lcrid_version":2,"since":100,"scn":100}`,
			position{Reader: readerName, identity: identity{DBID: 7, Resetlogs: 1}, Version: 2, place: placeAfter(100)},
		},
		{
			"in mid-rewind",
			`{"reader":"xstream","dbid":7,"resetlogs":1,"pdb":"PDB1","lcrid_version":2,` +
				`"since":100,"last":"00ff01","passed":"3.4.5","scn":120,` +
				`"mark":{"since":90,"last":"01aa02","scn":150}}`,
			position{
				Reader: readerName, identity: identity{DBID: 7, Resetlogs: 1, PDB: "PDB1"}, Version: 2,
				place: place{Since: 100, Last: lcrID{0x00, 0xff, 0x01}, Passed: "3.4.5", SCN: 120},
				Mark:  &place{Since: 90, Last: lcrID{0x01, 0xaa, 0x02}, SCN: 150},
			},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := parsePosition([]byte(tt.stored))
			if err != nil || !reflect.DeepEqual(got, tt.want) {
				t.Errorf("got %+v and the error %v, want %+v", got, err, tt.want)
			}
		})
	}
}
