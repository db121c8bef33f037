/* A stand-in for Oracle's client library, as its headers and its manual describe it.
 *
 * It asks the test for records through one callback, and holds the caller to
 * the rules of the API: a call that breaks one fails, and is reported to the
 * test. Memory that the caller may no longer read is overwritten, and so are
 * outputs of which nothing is promised. Like Oracle's, it takes over signals. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef uint8_t ub1;
typedef uint16_t ub2;
typedef uint32_t ub4;
typedef uint64_t ub8;

enum { OK = 0, ERROR = -1, BAD_HANDLE = -2, STILL_EXECUTING = -3123 };
enum { ENV = 1, ERRORS = 2, SERVICE = 3, SERVER = 8, SESSION = 9 };
enum { POISON = 0xdb, POSITION = 33, MORE = 1 };
enum { DEFAULT_MODE = 0, NEW_ONLY_MODE = 1, XML_DATA = 0x40, AL16UTF16 = 2000 };

/* The test answers with a number that is not negative, or with minus an ORA- code. */
enum { LOGIN, ATTACH, RECEIVE, FETCH, ACKNOWLEDGE, HANG_UP, VIOLATION };
static int64_t (*ask)(int64_t what, int64_t link, const void *data, int64_t size);
void StandInServer(void *callback) { ask = callback; }

/* A record is a series of fields, each a length and its bytes, padded to 8. */
typedef struct { ub8 size; ub1 data[]; } field;
enum { KIND, DATABASE, COMMAND, OWNER, OBJECT, TXID, TIME, LCR_POSITION, STATEMENT, USER, LOB, OFFSET, AMOUNT, ATTRIBUTES, OLDS, NEWS, CHUNKS, COLUMNS };
enum { NAME, TYPE, CHARSET, FLAGS, IS_NULL, VALUE, PER_COLUMN };
static ub8 number(const field *f) { return *(const ub8 *)f->data; }

typedef struct handle {
  ub4 kind;
  pthread_t thread;
  struct handle *next; /* of the same environment */
  int code;            /* of an error handle */
  char text[600];      /* an error, a connect string or a user */
  char password[200];
  struct handle *server, *session;
  int64_t link; /* of a server handle: the test's number for the connection */
  int streams;  /* of a server handle: a service context is attached through it */

  int attached, in_batch, broken;
  ub1 watermark[POSITION];
  ub1 *record, *stale;
  size_t size;
  field **fields;
  ub8 chunk;
} handle;

static int fail(handle *errors, int64_t code, const char *text) {
  errors->code = code;
  snprintf(errors->text, sizeof errors->text, "ORA-%05d: %s\n", (int)code, text);
  return ERROR;
}

static int violate(handle *errors, int code, const char *rule) {
  ask(VIOLATION, 0, rule, strlen(rule));
  return errors ? fail(errors, code, rule) : ERROR;
}

#define REQUIRE(condition, code, rule) if (!(condition)) return violate(errors, code, rule)
#define HANDLE(h, wanted) \
  if (!(h) || (h)->kind != (wanted)) { violate(NULL, 0, "a handle is of the wrong kind, or freed"); return BAD_HANDLE; } \
  if (!pthread_equal((h)->thread, pthread_self())) return violate(NULL, 0, "a call comes from another thread")
#define ENTER(wanted_mode) HANDLE(errors, ERRORS); HANDLE(s, SERVICE); REQUIRE(mode == (wanted_mode), 24301, "a mode is wrong")
#define STREAMING REQUIRE(s->attached && !s->broken, 26869, "the session is not attached")
#define CURRENT REQUIRE(lcr && lcr == s->record, 21560, "a record is used after the next receive")
#define OUT(pointer, length, f) (*(pointer) = (f)->size ? (f)->data : NULL, *(length) = (f)->size)

/* Signals */

static void die(int signal_number) { _exit(100 + signal_number); }

static void take_over(int signal_number) {
  struct sigaction action = {.sa_handler = die};
  sigaction(signal_number, &action, NULL);
}

/* Handles */

static handle *allocate(ub4 kind) {
  handle *h = calloc(1, sizeof *h);
  h->kind = kind, h->thread = pthread_self();
  return h;
}

int OCIEnvNlsCreate(handle **env, ub4 mode, void *context, void *m, void *r, void *f, size_t extra, void **out, ub2 charset, ub2 ncharset) {
  if (mode != 3 || context || m || r || f || extra || out || charset != 873 || ncharset != 873)
    return violate(NULL, 0, "the environment is not threaded, with objects, in AL32UTF8");
  take_over(SIGSEGV);
  *env = allocate(ENV);
  return OK;
}

int OCIHandleAlloc(handle *env, handle **made, ub4 kind, size_t extra, void **out) {
  HANDLE(env, ENV);
  if (extra || out) return ERROR;
  *made = allocate(kind);
  (*made)->next = env->next, env->next = *made;
  return OK;
}

/* The handles themselves are kept, so that a later use can be reported. */
int OCIHandleFree(handle *env, ub4 kind) {
  HANDLE(env, kind);
  for (handle *h = env; h; h = h->next) {
    if (h->link) violate(NULL, 0, "a connection is left open");
    free(h->record), free(h->stale), free(h->fields);
    h->kind = 0;
  }
  return OK;
}

int OCIErrorGet(handle *errors, ub4 record, void *state, int32_t *code, char *text, ub4 size, ub4 kind) {
  HANDLE(errors, kind);
  if (record != 1 || state || !errors->code) return 100;
  *code = errors->code;
  snprintf(text, size, "%s", errors->text);
  return OK;
}

int OCIAttrSet(handle *target, ub4 kind, void *value, ub4 size, ub4 attribute, handle *errors) {
  HANDLE(errors, ERRORS);
  HANDLE(target, kind);
  if (kind == SERVICE && attribute == 6) { HANDLE((handle *)value, SERVER); target->server = value; }
  else if (kind == SERVICE && attribute == 7) { HANDLE((handle *)value, SESSION); target->session = value; }
  else if (kind == SESSION && attribute == 22) snprintf(target->text, sizeof target->text, "%.*s", (int)size, (char *)value);
  else if (kind == SESSION && attribute == 23) snprintf(target->password, sizeof target->password, "%.*s", (int)size, (char *)value);
  else REQUIRE(kind == SERVER && (attribute == 350 || attribute == 351) && !target->streams && *(ub4 *)value >= 1, 24315, "illegal attribute");
  return OK;
}

int OCIServerAttach(handle *server, handle *errors, char *connect, int32_t length, ub4 mode) {
  HANDLE(errors, ERRORS);
  HANDLE(server, SERVER);
  REQUIRE(mode == 0 && length > 0, 12154, "no connect string");
  snprintf(server->text, sizeof server->text, "%.*s", length, connect);
  take_over(SIGINT);
  return OK;
}

int OCISessionBegin(handle *s, handle *errors, handle *session, ub4 credentials, ub4 mode) {
  ENTER(DEFAULT_MODE);
  HANDLE(session, SESSION);
  REQUIRE(s->server && s->server->text[0] && credentials == 1, 24327, "log-in comes before the server is attached");
  char login[1500];
  int64_t link = ask(LOGIN, 0, login, snprintf(login, sizeof login, "%s\n%s\n%s", s->server->text, session->text, session->password));
  if (link < 0) return fail(errors, -link, "logon denied");
  s->server->link = link;
  return OK;
}

int OCISessionEnd(handle *s, handle *errors, handle *session, ub4 mode) {
  ENTER(DEFAULT_MODE);
  HANDLE(session, SESSION);
  REQUIRE(!s->in_batch, 26870, "the session is ended during a batch");
  return OK;
}

int OCIServerDetach(handle *server, handle *errors, ub4 mode) {
  HANDLE(errors, ERRORS);
  HANDLE(server, SERVER);
  if (server->link) ask(HANG_UP, server->link, NULL, mode);
  server->link = 0;
  signal(SIGINT, SIG_DFL);
  return OK;
}

/* The stream */

static int answer(handle *s, handle *errors, int64_t result) {
  if (result >= 0) return OK;
  s->broken = s->attached;
  return fail(errors, -result, "refused by the server");
}

int OCIXStreamOutAttach(handle *s, handle *errors, char *name, ub2 name_length, ub1 *position, ub2 length, ub4 mode) {
  ENTER(DEFAULT_MODE);
  REQUIRE(s->session && s->server->link && !s->attached, 26869, "attach comes before the log-in, or twice");
  REQUIRE(name_length <= 128 && length <= 64 && !position == !length, 21560, "a name or position is out of range");
  ub1 request[200];
  memcpy(request, name, name_length);
  request[name_length] = '\n';
  if (length) memcpy(request + name_length + 1, position, length);
  int result = answer(s, errors, ask(ATTACH, s->server->link, request, name_length + 1 + length));
  s->server->streams = s->attached = result == OK;
  return result;
}

int OCIXStreamOutDetach(handle *s, handle *errors, ub4 mode) {
  ENTER(DEFAULT_MODE);
  STREAMING;
  REQUIRE(!s->in_batch, 26870, "detach comes during a batch");
  s->server->streams = s->attached = 0;
  return OK;
}

int OCIXStreamOutProcessedLWMSet(handle *s, handle *errors, ub1 *position, ub2 length, ub4 mode) {
  ENTER(DEFAULT_MODE);
  STREAMING;
  REQUIRE(length == POSITION, 21560, "a watermark is no position");
  REQUIRE(memcmp(position, s->watermark, POSITION) >= 0, 26876, "the watermark falls");
  memcpy(s->watermark, position, POSITION);
  return answer(s, errors, ask(ACKNOWLEDGE, s->server->link, position, length));
}

static ub8 count(handle *s, int list) { return number(s->fields[list]); }

static field **column(handle *s, int list, ub8 i) {
  for (int earlier = ATTRIBUTES; earlier < list; earlier++) i += count(s, earlier);
  return s->fields + COLUMNS + i * PER_COLUMN;
}

/* A character set is given only for XML. */
static ub2 charset_of(field **c) { return number(c[FLAGS]) & XML_DATA ? number(c[CHARSET]) : AL16UTF16; }

int OCIXStreamOutLCRReceive(handle *s, handle *errors, void **lcr, ub1 *kind, ub8 *flags, ub1 *low, ub2 *low_length, ub4 mode) {
  ENTER(DEFAULT_MODE);
  STREAMING;
  REQUIRE(!s->record || s->chunk == count(s, CHUNKS), 26870, "receive comes before the last chunk");
  free(s->stale);
  if ((s->stale = s->record)) memset(s->stale, POISON, s->size);
  *lcr = s->record = NULL;

  int64_t size = ask(RECEIVE, s->server->link, NULL, 0);
  if (size < 0) return answer(s, errors, size);
  if (!(s->in_batch = size > POSITION)) {
    ask(FETCH, s->server->link, low, *low_length = size);
    return OK;
  }
  s->record = malloc(s->size = size), s->chunk = 0;
  ask(FETCH, s->server->link, s->record, size);
  s->fields = realloc(s->fields, size / 8 * sizeof(field *));
  for (size_t at = 0, n = 0; at < s->size; at += 8 + (s->fields[n++]->size + 7) / 8 * 8) s->fields[n] = (field *)(s->record + at);
  *lcr = s->record, *kind = number(s->fields[KIND]), *flags = count(s, CHUNKS) ? MORE : 0;
  return STILL_EXECUTING;
}

int OCIXStreamOutChunkReceive(handle *s, handle *errors, ub1 **name, ub2 *name_length, ub2 *type, ub8 *flags, ub2 *charset,
                              ub4 *size, ub1 **data, ub8 *row_flags, ub4 mode) {
  ENTER(DEFAULT_MODE);
  STREAMING;
  REQUIRE(s->record && s->chunk < count(s, CHUNKS), 26870, "there is no chunk to receive");
  if (s->chunk) {
    field **last = column(s, CHUNKS, s->chunk - 1);
    memset(last[NAME]->data, POISON, last[NAME]->size), memset(last[VALUE]->data, POISON, last[VALUE]->size);
  }
  field **c = column(s, CHUNKS, s->chunk++);
  OUT(name, name_length, c[NAME]), OUT(data, size, c[VALUE]);
  *type = number(c[TYPE]), *flags = number(c[FLAGS]), *charset = charset_of(c);
  *row_flags = s->chunk < count(s, CHUNKS) ? MORE : 0;
  return OK;
}

/* Records */

static int is(handle *s, const char *prefix) {
  field *f = s->fields[COMMAND];
  return f->size >= strlen(prefix) && !memcmp(f->data, prefix, strlen(prefix));
}

int OCILCRHeaderGet(handle *s, handle *errors, ub1 **database, ub2 *database_length, ub1 **command, ub2 *command_length,
                    ub1 **owner, ub2 *owner_length, ub1 **object, ub2 *object_length, ub1 **tag, ub2 *tag_length, ub1 **id, ub2 *id_length,
                    ub1 *time, ub2 *olds, ub2 *news, ub1 **position, ub2 *position_length, ub8 *flags, void *lcr, ub4 mode) {
  ENTER(NEW_ONLY_MODE); /* the lists are never padded here */
  CURRENT;
  field **f = s->fields;
  OUT(database, database_length, f[DATABASE]), OUT(command, command_length, f[COMMAND]), OUT(owner, owner_length, f[OWNER]);
  OUT(object, object_length, f[OBJECT]), OUT(id, id_length, f[TXID]), OUT(position, position_length, f[LCR_POSITION]);
  memcpy(time, f[TIME]->data, 8);
  *tag = NULL, *tag_length = 0, *olds = count(s, OLDS), *news = count(s, NEWS), *flags = 0;
  return OK;
}

static int is_descriptor(ub2 type) { return type == 104 || (type >= 187 && type <= 190) || type == 232; }

/* A descriptor is the field itself, so that its bytes are of no use to the caller. */
static int list(handle *s, handle *errors, int which, ub2 *n, ub1 **names, ub2 *name_lengths, ub2 *types, void **values,
                int16_t *indicators, ub2 *lengths, ub2 capacity) {
  *n = count(s, which);
  REQUIRE(*n <= capacity, 21560, "the arrays are too small");
  for (int i = 0; i < *n; i++) {
    field **c = column(s, which, i);
    OUT(&names[i], &name_lengths[i], c[NAME]);
    types[i] = number(c[TYPE]), indicators[i] = number(c[IS_NULL]) ? -1 : 0;
    values[i] = is_descriptor(types[i]) ? (void *)c[VALUE] : c[VALUE]->data;
    lengths[i] = is_descriptor(types[i]) ? sizeof(void *) : c[VALUE]->size;
  }
  return OK;
}

int OCILCRRowColumnInfoGet(handle *s, handle *errors, ub2 side, ub2 *n, ub1 **names, ub2 *name_lengths, ub2 *types, void **values,
                           int16_t *indicators, ub2 *lengths, ub1 *forms, ub8 *flags, ub2 *charsets, void *lcr, ub2 capacity, ub4 mode) {
  ENTER(side ? NEW_ONLY_MODE : DEFAULT_MODE); /* the old side has no other */
  CURRENT;
  REQUIRE(number(s->fields[KIND]) == 3 && side <= 1 && !is(s, "COMMIT") && !is(s, side ? "DELETE" : "INSERT"), 21560, "the record has no such list");
  int which = side ? NEWS : OLDS;
  if (list(s, errors, which, n, names, name_lengths, types, values, indicators, lengths, capacity) != OK) return ERROR;
  for (int i = 0; i < *n; i++) {
    field **c = column(s, which, i);
    flags[i] = number(c[FLAGS]), charsets[i] = charset_of(c), forms[i] = number(c[CHARSET]) != 0;
  }
  return OK;
}

int OCILCRAttributesGet(handle *s, handle *errors, ub2 *n, ub1 **names, ub2 *name_lengths, ub2 *types, void **values,
                        int16_t *indicators, ub2 *lengths, void *lcr, ub2 capacity, ub4 mode) {
  ENTER(DEFAULT_MODE);
  CURRENT;
  return list(s, errors, ATTRIBUTES, n, names, name_lengths, types, values, indicators, lengths, capacity);
}

int OCILCRDDLInfoGet(handle *s, handle *errors, ub1 **type, ub2 *type_length, ub1 **text, ub4 *text_length, ub1 **user, ub2 *user_length,
                     ub1 **schema, ub2 *schema_length, ub1 **base_owner, ub2 *base_owner_length, ub1 **base, ub2 *base_length,
                     ub8 *flags, void *lcr, ub4 mode) {
  ENTER(DEFAULT_MODE);
  CURRENT;
  field **f = s->fields;
  REQUIRE(number(f[KIND]) == 4, 21560, "the record is no DDL");
  OUT(text, text_length, f[STATEMENT]), OUT(user, user_length, f[USER]), OUT(schema, schema_length, f[USER]);
  OUT(base_owner, base_owner_length, f[OWNER]), OUT(base, base_length, f[OBJECT]);
  *type = (ub1 *)"TABLE", *type_length = 5, *flags = 0;
  return OK;
}

int OCILCRLobInfoGet(handle *s, handle *errors, ub1 **name, ub2 *name_length, ub2 *type, ub8 *flags, ub4 *offset, ub4 *size, void *lcr, ub4 mode) {
  ENTER(DEFAULT_MODE);
  CURRENT;
  REQUIRE(is(s, "LOB "), 21560, "the record is no piecewise operation");
  OUT(name, name_length, s->fields[LOB]);
  *type = 23, *flags = 1, *offset = number(s->fields[OFFSET]), *size = is(s, "LOB WRITE") ? 0 : number(s->fields[AMOUNT]);
  return OK;
}

/* Numbers and positions */

static void to_number(ub8 n, ub1 *out) {
  ub1 digits[11];
  int length = 0, zeros = 0;
  for (; n; n /= 100) digits[length++] = n % 100;
  while (zeros < length && !digits[zeros]) zeros++;
  memset(out, POISON, 22);
  out[0] = 1 + length - zeros, out[1] = length ? 192 + length : 0x80;
  for (int i = 0; i < length - zeros; i++) out[2 + i] = digits[length - 1 - i] + 1;
}

static ub8 from_number(const ub1 *in) {
  ub8 n = 0;
  for (int i = 0; i < in[1] - 192; i++) n = n * 100 + (i < in[0] - 1 ? in[2 + i] - 1 : 0);
  return n;
}

int OCINumberFromInt(handle *errors, const int64_t *value, ub4 size, ub4 sign, ub1 *out) {
  HANDLE(errors, ERRORS);
  REQUIRE(size == 8 && sign == 2 && *value >= 0, 22057, "bad integer");
  to_number(*value, out);
  return OK;
}

int OCILCRSCNsFromPosition(handle *s, handle *errors, ub1 *position, ub2 length, ub1 *scn, ub1 *commit, ub4 mode) {
  ENTER(DEFAULT_MODE);
  REQUIRE(length == POSITION && position[32] == 2, 21560, "that is no position");
  ub8 halves[2] = {0, 0};
  for (int i = 0; i < 16; i++) halves[i / 8] = halves[i / 8] << 8 | position[i / 8 * 16 + i % 8];
  to_number(halves[0], commit), to_number(halves[1], scn);
  return OK;
}

int OCILCRSCNToPosition2(handle *s, handle *errors, ub1 *position, ub2 *length, ub1 *scn, ub1 version, ub4 mode) {
  ENTER(DEFAULT_MODE);
  REQUIRE(version == 2, 21560, "the server's positions are of version 2");
  memset(position, 0, 64);
  for (int i = 0; i < 8; i++) position[i] = position[16 + i] = from_number(scn) >> (56 - 8 * i);
  position[32] = 2, *length = POSITION;
  return OK;
}

/* Descriptors */

#define DESCRIPTOR(d, fields) HANDLE(errors, ERRORS); HANDLE(env, ENV); \
  REQUIRE((d)->size == 4 * (fields), 1891, "a descriptor is stale, or of another type"); const int32_t *f = (const int32_t *)(d)->data

int OCIDateTimeGetDate(handle *env, handle *errors, field *at, int16_t *year, ub1 *month, ub1 *day) {
  DESCRIPTOR(at, 9);
  *year = f[0], *month = f[1], *day = f[2];
  return OK;
}

int OCIDateTimeGetTime(handle *env, handle *errors, field *at, ub1 *hour, ub1 *minute, ub1 *second, ub4 *nanos) {
  DESCRIPTOR(at, 9);
  *hour = f[3], *minute = f[4], *second = f[5], *nanos = f[6];
  return OK;
}

int OCIDateTimeGetTimeZoneOffset(handle *env, handle *errors, field *at, int8_t *hours, int8_t *minutes) {
  DESCRIPTOR(at, 9);
  *hours = f[7], *minutes = f[8];
  return OK;
}

int OCIIntervalGetYearMonth(handle *env, handle *errors, int32_t *years, int32_t *months, field *interval) {
  DESCRIPTOR(interval, 2);
  *years = f[0], *months = f[1];
  return OK;
}

int OCIIntervalGetDaySecond(handle *env, handle *errors, int32_t *days, int32_t *hours, int32_t *minutes, int32_t *seconds, int32_t *nanos, field *interval) {
  DESCRIPTOR(interval, 5);
  *days = f[0], *hours = f[1], *minutes = f[2], *seconds = f[3], *nanos = f[4];
  return OK;
}

int OCIRowidToChar(field *id, ub1 *text, ub2 *length, handle *errors) {
  HANDLE(errors, ERRORS);
  REQUIRE(id->size <= *length, 1405, "a ROWID is stale, or its buffer too small");
  memcpy(text, id->data, *length = id->size);
  return OK;
}
