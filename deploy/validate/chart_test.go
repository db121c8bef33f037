package validate

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	sourcePods    = "Deployment/hr-redoline-source"
	ledgerPods    = "Deployment/hr-redoline-sink-ledger"
	warehousePods = "StatefulSet/hr-redoline-sink-warehouse"
	verifyPods    = "Deployment/hr-redoline-verify-warehouse"
)

func renderFull(t *testing.T, args ...string) objects {
	o, err := render(t, "hr", append([]string{"--values", fullValues}, args...)...)
	check(t, err)
	return o
}

func TestHelmLintsTheChart(t *testing.T) {
	_, err := tool(t, "helm", "lint", "--strict", chart, "--values", fullValues)
	check(t, err)
}

func TestTheChartRendersWhatItsValuesAsk(t *testing.T) {
	o := renderFull(t)
	const (
		scaler    = "ScaledObject/hr-redoline-sink-warehouse"
		container = "spec.template.spec.containers.0."
	)
	tests := []struct{ name, object, keys, want string }{
		{"the source has a standby", sourcePods, "spec.replicas", `2`},
		{"and a budget", "PodDisruptionBudget/hr-redoline-source", "spec.maxUnavailable", `1`},
		{"which a task can turn off", "PodDisruptionBudget/hr-redoline-sink-ledger", "spec", `null`},
		{"a task can lag behind a release", sourcePods, container + "image", `"example/redoline:1.1.0"`},
		{"alone", ledgerPods, container + "image", `"example/redoline:1.2.0"`},
		{"defaults reach every task", warehousePods, "spec.template.spec.nodeSelector", `{"pool":"data"}`},
		{"spill files have a limit", sourcePods, "spec.template.spec.volumes.0.emptyDir", `{"sizeLimit":"50Gi"}`},
		{"no Service becomes a variable", sourcePods, "spec.template.spec.enableServiceLinks", `false`},
		{"nothing runs as root", ledgerPods, "spec.template.spec.securityContext.runAsNonRoot", `true`},
		{"the image is read-only", ledgerPods, container + "securityContext.readOnlyRootFilesystem", `true`},
		{"a sink can turn scaling off", "ScaledObject/hr-redoline-sink-ledger", "spec", `null`},
		{"an upgrade keeps a scaled sink's size", warehousePods, "spec.replicas", `null`},
		{"KEDA scales the StatefulSet", scaler, "spec.scaleTargetRef", `{"kind":"StatefulSet","name":"hr-redoline-sink-warehouse"}`},
		{"by lag that moves", scaler, "spec.triggers.0.metadata", `{"bootstrapServers":"kafka-1.kafka.svc:9093,kafka-2.kafka.svc:9093",` +
			`"consumerGroup":"warehouse","excludePersistentLag":"true","lagThreshold":"2000000","offsetResetPolicy":"latest",` +
			`"sasl":"scram_sha512","tls":"enable","version":"2.1.0"}`},
		{"a sink can be verified", verifyPods, container + "args", `["verify","--every","12h","--busy","25","--repair"]`},
		{"by one pod, though the sink scales", verifyPods, "spec.replicas", `1`},
		{"which can read the source", verifyPods, container + "image", `"example/redoline:1.1.0"`},
		{"and has its own resources", verifyPods, container + "resources.requests", `{"cpu":"250m","memory":"512Mi"}`},
		{"no other sink is", "Deployment/hr-redoline-verify-ledger", "spec", `null`},
		{"Prometheus scrapes every task", "PodMonitor/hr-redoline", "spec.selector.matchLabels",
			`{"app.kubernetes.io/instance":"hr","app.kubernetes.io/name":"redoline"}`},
	}
	for _, tt := range tests {
		if got := asJSON(t, at(o[tt.object], tt.keys)); got != tt.want {
			t.Errorf("%s: %s of %s is %s, want %s", tt.name, tt.keys, tt.object, got, tt.want)
		}
	}
	if all := asJSON(t, o); strings.Contains(all, "hunter2") {
		t.Errorf("a password is rendered in the clear: %s", all)
	}
}

// named returns Secrets for the full values, each of which holds its own name.
func named() map[string]string {
	secrets := map[string]string{}
	for name := range strings.FieldsSeq("kafka-user/password kafka-tls/ca.crt kafka-tls/tls.crt kafka-tls/tls.key " +
		"oracle/url ledger/url ledger/token") {
		secrets[name] = name
	}
	return secrets
}

func TestEachTaskGetsItsOwnSettingsAndSecrets(t *testing.T) {
	o := renderFull(t)
	tests := []struct{ workload, setting, want string }{
		{sourcePods, "SNAPSHOT_CHUNK_ROWS", "1000000"},
		{sourcePods, "TABLES", "HR.*,APP.A$$B"},
		{sourcePods, "SOURCE_FILE", "oracle/url"},
		{sourcePods, "SINK_FILE", ""},
		{ledgerPods, "SOURCE_FILE", ""},
		{ledgerPods, "SINK_NAME", "Ledger_1"},
		{ledgerPods, "HTTP_TOKEN_FILE", "ledger/token"},
		{ledgerPods, "INSTANCE_ID", ""},
		{warehousePods, "SINK_NAME", "warehouse"},
		{warehousePods, "HTTP_TOKEN_FILE", "hunter2-hunter2-hunter2"},
		{warehousePods, "INSTANCE_ID", "hr-redoline-sink-warehouse-0"},
		{warehousePods, "CONSISTENCY", ""},
		{verifyPods, "SINK_NAME", "warehouse"},
		{verifyPods, "TABLES", "HR.*,APP.A$$B"},
		{verifyPods, "SOURCE_FILE", "oracle/url"},
		{verifyPods, "SINK_FILE", "postgres://redoline:hunter2@warehouse/replica"},
		{verifyPods, "SOURCE_RULES", "TABLE HR.STAFF;\n"},
		{verifyPods, "SINK_RULES", "MAP HR.STAFF, TARGET HR.PEOPLE;\n"},
		{verifyPods, "INSTANCE_ID", ""},
	}
	for _, tt := range tests {
		got := o.task(t, named(), tt.workload, 0).env["REDOLINE_"+tt.setting]
		if got != "" && (strings.HasSuffix(tt.setting, "_FILE") || strings.HasSuffix(tt.setting, "_RULES")) {
			got = read(t, got)
		}
		if got != tt.want {
			t.Errorf("%s has %s = %q, want %q", tt.workload, tt.setting, got, tt.want)
		}
	}

	keda := map[string]string{}
	refs, _ := at(o["TriggerAuthentication/hr-redoline-sink-warehouse"], "spec.secretTargetRef").([]any)
	for _, ref := range refs {
		keda[at(ref, "parameter").(string)] = o.secret(t, named(), at(ref, "name").(string), at(ref, "key").(string))
	}
	want := map[string]string{
		"username": "redoline", "password": "kafka-user/password",
		"ca": "kafka-tls/ca.crt", "cert": "kafka-tls/tls.crt", "key": "kafka-tls/tls.key",
	}
	if !maps.Equal(keda, want) {
		t.Errorf("KEDA logs in with %v, want %v", keda, want)
	}
}

func TestVerifyLogsInToKafkaAsItsSinkDoes(t *testing.T) {
	o := renderFull(t, "--set", "source.settings.KAFKA_USER=capture")
	if got := o.task(t, named(), verifyPods, 0).env["REDOLINE_KAFKA_USER"]; got != "redoline" {
		t.Errorf("verify logs in as %q, want redoline", got)
	}
}

func TestVerifyNeedsTheSourcesURLInAReleaseOfSinks(t *testing.T) {
	const values = `{settings: {KAFKA_BROKERS: k}, source: {enabled: false}, ` +
		`sinks: {a: {secrets: {SINK: {value: x}}, verify: {enabled: true}}}}`
	_, err := render(t, "hr", "--values", write(t, values))
	if err == nil || !strings.Contains(err.Error(), "sinks.a.verify.secrets.SOURCE is required") {
		t.Errorf("got the error %v", err)
	}
}

func TestEditedFilesRestartOnlyTheirTask(t *testing.T) {
	before := renderFull(t)
	for edit, want := range map[string]string{
		"source.rules=TABLE HR.JOBS;":                         sourcePods,
		"sinks.warehouse.secrets.SINK.value=postgres://other": warehousePods,
	} {
		after := renderFull(t, "--set", edit)
		for _, workload := range []string{sourcePods, ledgerPods, warehousePods} {
			if restarts := asJSON(t, before[workload]) != asJSON(t, after[workload]); restarts != (workload == want) {
				t.Errorf("after %s, whether %s restarts is %t", edit, workload, restarts)
			}
		}
	}
}

func TestTheLongestNamesFitAndDiffer(t *testing.T) {
	const sink = "sinks.abcdefghijklmnopqrst"
	label := regexp.MustCompile(`^[a-z]([a-z0-9-]{0,50}[a-z0-9])?$`) // a StatefulSet's has 52 characters at most
	var seen []string
	for _, release := range []string{strings.Repeat("a.", 26) + "x", strings.Repeat("a.", 26) + "y"} {
		o, err := render(t, release, "--values", fullValues, "--set", sink+".secrets.SINK.value=x")
		check(t, err)
		for object := range o {
			if !label.MatchString(path.Base(object)) || slices.Contains(seen, object) {
				t.Errorf("%s is too long, malformed, or another release's too", object)
			}
			seen = append(seen, object)
		}
	}
}

func TestTheChartRefusesValuesThatCannotWork(t *testing.T) {
	tests := []struct{ values, want string }{
		{`settings: {KAFKA_BROKERS: ""}`, "KAFKA_BROKERS is required"},
		{`source: {settings: {REGISTRY_URL: ""}}`, "REGISTRY_URL is required"},
		{`source: {settings: {TABLES: ""}, rules: ""}`, "TABLES is required"},
		{`source: {secrets: {REGISTRY_URL: {value: x}}}`, "keep one"},
		{`sinks: {new: {}}`, "sinks.new.secrets.SINK is required"},
		{`sinks: {ledger: {settings: {SINK_NAME: warehouse}}}`, "give each its own SINK_NAME"},
		{`sinks: {ledger: {autoscaling: {enabled: true}}}`, "turn autoscaling off"},
		{`sinks: {warehouse: {autoscaling: {minReplicas: 9}}}`, "above maxReplicas"},
		{`sinks: {warehouse: {autoscaling: {minReplicas: 0}}}`, "minReplicas"},
		{`sinks: {warehouse: {verify: {every: 1d}}}`, "every"},
		{`sinks: {warehouse: {replica: 2}}`, "replica"},
		{`sinks: {warehouse: {secrets: {SINK: {existingSecret: both, key: url}}}}`, "SINK"},
		{`sinks: {Upper: {secrets: {SINK: {value: x}}}}`, "Upper"},
		{`settings: {KAFKA_PASSWORD: hunter2}`, "KAFKA_PASSWORD"},
		{`settings: {SINK_NAME: all}`, "SINK_NAME"},
		{`settings: {REDOLINE_PREFIX: hr}`, "REDOLINE_PREFIX"},
		{`source: {settings: {START: 9007199254740993}}`, "START"},
	}
	for _, tt := range tests {
		_, err := render(t, "hr", "--values", fullValues, "--values", write(t, tt.values))
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s gives %v, want an error with %q", tt.values, err, tt.want)
		}
	}
}
