
-- a key
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
MERGE INTO "APP"."T" t USING (SELECT TO_NUMBER(:1) c1, :2 c2 FROM DUAL) s ON (t."ID" = s.c1) WHEN MATCHED THEN UPDATE SET t."V" = s.c2 WHEN NOT MATCHED THEN INSERT ("ID", "V") VALUES (s.c1, s.c2);
  -- :1 []string [1 2]
  -- :2 []string [a ]
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
DELETE FROM "APP"."T" WHERE "ID" = TO_NUMBER(:1);
  -- :1 []string [1]
UPDATE "APP"."T" SET "ID" = "ID" WHERE "ID" = TO_NUMBER(:1);
  -- :1 []string [2]
MERGE INTO "APP"."T" t USING (SELECT TO_NUMBER(:1) c1, :2 c2 FROM DUAL) s ON (t."ID" = s.c1) WHEN MATCHED THEN UPDATE SET t."V" = s.c2 WHEN NOT MATCHED THEN INSERT ("ID", "V") VALUES (s.c1, s.c2);
  -- :1 []string [3]
  -- :2 []string [c]

-- every scalar type
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
MERGE INTO "APP"."T" t USING (SELECT TO_NUMBER(:1) c1, TO_BINARY_FLOAT(:2) c2, TO_BINARY_DOUBLE(:3) c3, :4 c4, :5 c5, TO_DATE(:6, 'SYYYY-MM-DD HH24:MI:SS') c6, TO_TIMESTAMP(:7, 'SYYYY-MM-DD HH24:MI:SS.FF9') c7, TO_TIMESTAMP_TZ(:8, 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM') c8, TO_TIMESTAMP_TZ(:9, 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM') c9, TO_YMINTERVAL(:10) c10, TO_DSINTERVAL(:11) c11 FROM DUAL) s ON (t."N" = s.c1) WHEN MATCHED THEN UPDATE SET t."F" = s.c2, t."D" = s.c3, t."C" = s.c4, t."R" = s.c5, t."A" = s.c6, t."B" = s.c7, t."Z" = s.c8, t."L" = s.c9, t."Y" = s.c10, t."S" = s.c11 WHEN NOT MATCHED THEN INSERT ("N", "F", "D", "C", "R", "A", "B", "Z", "L", "Y", "S") VALUES (s.c1, s.c2, s.c3, s.c4, s.c5, s.c6, s.c7, s.c8, s.c9, s.c10, s.c11);
  -- :1 []string [-0.5]
  -- :2 []string [-INF]
  -- :3 []string [1e+21]
  -- :4 []go_ora.NVarChar [é ]
  -- :5 [][]uint8 [[0 255]]
  -- :6 []string [-0001-12-31 23:59:59]
  -- :7 []string [ 2026-01-02 03:04:05.000000001]
  -- :8 []string [ 2026-03-29 01:30:00.500000000 +05:30]
  -- :9 []string [ 2026-01-02 03:04:05.000000000 +00:00]
  -- :10 []string [-P1Y2M]
  -- :11 []string [P1DT2H3M4.5S]

-- LOBs
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
MERGE INTO "APP"."T" t USING (SELECT TO_NUMBER(:1) c1, :2 c2, :3 c3, :4 c4 FROM DUAL) s ON (t."ID" = s.c1) WHEN MATCHED THEN UPDATE SET t."C" = s.c2, t."N" = s.c3, t."B" = s.c4 WHEN NOT MATCHED THEN INSERT ("ID", "C", "N", "B") VALUES (s.c1, s.c2, s.c3, s.c4);
  -- :1 []string [1]
  -- :2 []string [a]
  -- :3 []go_ora.NVarChar [b]
  -- :4 [][]uint8 [[0]]
MERGE INTO "APP"."T" t USING (SELECT TO_NUMBER(:1) c1 FROM DUAL) s ON (t."ID" = s.c1) WHEN MATCHED THEN UPDATE SET t."C" = EMPTY_CLOB(), t."N" = EMPTY_CLOB(), t."B" = EMPTY_BLOB() WHEN NOT MATCHED THEN INSERT ("ID", "C", "N", "B") VALUES (s.c1, EMPTY_CLOB(), EMPTY_CLOB(), EMPTY_BLOB());
  -- :1 []string [2]
MERGE INTO "APP"."T" t USING (SELECT TO_NUMBER(:1) c1, :2 c2, :3 c3, :4 c4 FROM DUAL) s ON (t."ID" = s.c1) WHEN MATCHED THEN UPDATE SET t."C" = s.c2, t."N" = s.c3, t."B" = s.c4 WHEN NOT MATCHED THEN INSERT ("ID", "C", "N", "B") VALUES (s.c1, s.c2, s.c3, s.c4);
  -- :1 []string [3]
  -- :2 []go_ora.Clob
  -- :3 []go_ora.NClob
  -- :4 []go_ora.Blob
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
UPDATE "APP"."T" SET "C" = :1 WHERE "ID" = TO_NUMBER(:2);
  -- :1 []string [c]
  -- :2 []string [1]

-- no key
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
INSERT INTO "APP"."T" ("V", "Z") VALUES (:1, TO_TIMESTAMP_TZ(:2, 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM'));
  -- :1 []string [a a]
  -- :2 []string [ 2026-03-29 01:30:00.500000000 +05:30 ]
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
SELECT ROWIDTOCHAR(ROWID) FROM "APP"."T" WHERE 1 = 1 AND "V" = :1 AND TO_CHAR("Z", 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM') = :2 AND ROWNUM <= :3;
  -- :1 string a
  -- :2 string  2026-03-29 01:30:00.500000000 +05:30
  -- :3 int64 1
SELECT ROWIDTOCHAR(ROWID) FROM "APP"."T" WHERE 1 = 1 AND "V" = :1 AND "Z" IS NULL AND ROWNUM <= :2;
  -- :1 string a
  -- :2 int64 1
DELETE FROM "APP"."T" WHERE ROWID = CHARTOROWID(:1);
  -- :1 []string [AAAR02AAMAAAACCAAB]
UPDATE "APP"."T" SET "V" = :1, "Z" = TO_TIMESTAMP_TZ(:2, 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM') WHERE ROWID = CHARTOROWID(:3);
  -- :1 []string [b]
  -- :2 []string []
  -- :3 []string [AAAR02AAMAAAACCAAC]

-- no key, and a LOB
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
INSERT INTO "APP"."T" ("V", "C") VALUES (:1, :2);
  -- :1 []string [a]
  -- :2 []string [x]
SELECT 1 FROM "APP"."T" WHERE 1 = 0 FOR UPDATE;
SELECT ROWIDTOCHAR(ROWID), "C", LENGTH("C") FROM "APP"."T" WHERE 1 = 1 AND "V" = :1;
  -- :1 string a
UPDATE "APP"."T" SET "V" = :1 WHERE ROWID = CHARTOROWID(:2);
  -- :1 []string [b]
  -- :2 []string [AAAR03AAMAAAACCAAB]
