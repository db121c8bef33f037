package oranames

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestOraclesOwnTablesAreToldFromUsers(t *testing.T) {
	names := map[bool]string{
		true: `SYS_EXPORT_SCHEMA_01 SYS_IMPORT_FULL_102 SYS_EXPORT_TRANSPORTABLE_01 SYS_SQL_FILE_TABLE_01 SYS_JOURNAL_73512
			SYS_FBA_HIST_73512 SYS_FBA_DDL_COLMAP_73512 CMP3$73512 MLOG$_ORDERS RUPD$_ORDERS DR$NOTES_IX$I DR#NOTES_IX0001$K
			MDRT_1A2B$ MDXT_1A2B$_MBR AQ$_JOBS_S`,
		false: `SYS_IMPORT_LOG SYS_EXPORT_QUEUE SYS_EXPORT_SCHEMA SYS_IMPORT_BATCH_01 SYS_JOURNAL_ENTRIES SYS_FBA_ORDERS
			DR#NOTES DR$NOTES MDRT_FEED MDRT_2024_SALES`,
	}
	for want, list := range names {
		for name := range strings.FieldsSeq(list) {
			if IsAuxiliary(schema.Name{Owner: "SHOP", Table: name}) != want {
				t.Errorf("IsAuxiliary(%s) is not %v", name, want)
			}
		}
	}
}
