{{/* redoline.name begins every object's name. It leaves room for a sink's name and a revision's hash. */}}
{{- define "redoline.name" -}}
{{- $name := ternary .Release.Name (printf "%s-redoline" .Release.Name) (contains "redoline" .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 26 -}}
{{- $name = printf "%s-%s" ($name | trunc 19 | trimSuffix "-") (sha256sum .Release.Name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "redoline.release" -}}
app.kubernetes.io/name: redoline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* redoline.metadata takes a task. */}}
{{- define "redoline.metadata" -}}
name: {{ .name }}
namespace: {{ .namespace | quote }}
labels: {{- toYaml .labels | nindent 2 }}
{{- end -}}

{{/*
redoline.tasks gives, as a JSON array, the source, each sink and each sink's
verify with the defaults filled in. In each, every setting is text, every secret
names a Secret and its key, given holds what goes into the task's own Secret,
and rules holds the text of each side that has any.
*/}}
{{- define "redoline.tasks" -}}
{{- $owns := list -}}
{{- range $name, $sink := .Values.sinks -}}
  {{- $owns = append $owns (dict "role" "sink" "component" (printf "sink-%s" $name) "path" (printf "sinks.%s" $name)
        "layers" (list $.Values.sinkDefaults $sink) "sinkName" (dig "settings" "SINK_NAME" $name $sink)) -}}
{{- end -}}
{{- $sinkNames := list -}}
{{- range $owns -}}
  {{- if has .sinkName $sinkNames -}}
    {{- fail (printf "%s: another sink is named %s too, and the two would split its rows; give each its own SINK_NAME" .path .sinkName) -}}
  {{- end -}}
  {{- $sinkNames = append $sinkNames .sinkName -}}
{{- end -}}
{{- range $sink := $owns -}}
  {{- $verify := include "redoline.verify" (dict "sink" $sink "source" $.Values.source) | fromJson -}}
  {{- if $verify -}}
    {{- $owns = append $owns $verify -}}
  {{- end -}}
{{- end -}}
{{- if .Values.source.enabled -}}
  {{- /* The source's status page shows the first sink. */ -}}
  {{- $owns = prepend $owns (dict "role" "source" "component" "source" "path" "source"
        "layers" (list .Values.source) "sinkName" (first $sinkNames | default "sink")) -}}
{{- end -}}

{{- $tasks := list -}}
{{- range $own := $owns -}}
  {{- $task := dict "image" (deepCopy $.Values.image) -}}
  {{- $name := printf "%s-%s" (include "redoline.name" $) $own.component -}}
  {{- $settings := dict "SINK_NAME" $own.sinkName -}}
  {{- $secrets := dict -}}
  {{- range $layer := concat (list (pick $.Values "settings" "secrets") $.Values.defaults) $own.layers -}}
    {{- $task = mergeOverwrite $task (deepCopy (omit $layer "settings" "secrets")) -}}
    {{- range $key, $value := $layer.settings -}}
      {{- /* toString would write a million as 1e+06. */ -}}
      {{- $_ := set $settings $key (ternary $value (toJson $value) (kindIs "string" $value)) -}}
    {{- end -}}
    {{- range $key, $value := $layer.secrets -}}
      {{- $_ := set $secrets $key $value -}}
    {{- end -}}
  {{- end -}}

  {{- $rules := $own.rules | default (dict $own.role $task.rules) -}}
  {{- range $side, $text := $rules -}}
    {{- if not $text -}}
      {{- $_ := unset $rules $side -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set $task "rules" $rules -}}
  {{- $_ := set $task "args" (prepend ($own.flags | default list) $own.role) -}}

  {{- $given := dict -}}
  {{- range $key, $secret := $secrets -}}
    {{- if hasKey $secret "value" -}}
      {{- $_ := set $given $key $secret.value -}}
      {{- $_ := set $secrets $key (dict "existingSecret" $name "key" $key) -}}
    {{- end -}}
  {{- end -}}
  {{- $scaled := dig "autoscaling" "enabled" false $task -}}
  {{- if and $scaled $settings.KAFKA_USER -}}
    {{- /* KEDA takes the user from a Secret. */ -}}
    {{- $_ := set $given "KAFKA_USER" $settings.KAFKA_USER -}}
  {{- end -}}

  {{- $selector := include "redoline.release" $ | fromYaml | merge (dict "app.kubernetes.io/component" $own.component) -}}
  {{- $labels := merge (dict "app.kubernetes.io/managed-by" $.Release.Service "helm.sh/chart" (printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_")) $selector -}}
  {{- $task = merge (dict "role" $own.role "path" $own.path "name" $name "namespace" $.Release.Namespace "selector" $selector "labels" $labels
        "settings" $settings "secrets" $secrets "given" $given "scaled" $scaled) $task -}}
  {{- include "redoline.check" $task -}}
  {{- $tasks = append $tasks $task -}}
{{- end -}}
{{- toJson $tasks -}}
{{- end -}}

{{/*
redoline.verify describes the task that verifies a sink, or gives {} if there is
to be none. It is placed like that sink and logs in to Kafka like it. From the
source it takes what is needed to read the database.
*/}}
{{- define "redoline.verify" -}}
{{- $sink := dict -}}
{{- range .sink.layers -}}
  {{- $sink = mergeOverwrite $sink (deepCopy .) -}}
{{- end -}}
{{- $own := dict -}}
{{- if $sink.verify.enabled -}}
  {{- $fromSource := dict "settings" dict "secrets" dict -}}
  {{- range $kind, $kept := $fromSource -}}
    {{- range $key, $value := get $.source $kind -}}
      {{- if not (regexMatch "^(KAFKA_|HTTP_|SINK_NAME$)" $key) -}}
        {{- $_ := set $kept $key $value -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- $layers := list $fromSource -}}
  {{- range .sink.layers -}}
    {{- $layers = append $layers (omit . "replicas" "staticMembership" "autoscaling" "image") -}}
  {{- end -}}

  {{- $pod := merge (dict "replicas" 1) (pick .source "image") (pick $sink.verify "settings" "secrets" "resources") -}}
  {{- range $key := list "extraEnv" "extraVolumes" "extraVolumeMounts" -}}
    {{- with concat (get $.source $key | default list) (get $sink $key | default list) -}}
      {{- $_ := set $pod $key (uniq .) -}}
    {{- end -}}
  {{- end -}}

  {{- $flags := list "--every" $sink.verify.every "--busy" (toString $sink.verify.busyPercent) -}}
  {{- if $sink.verify.repair -}}
    {{- $flags = append $flags "--repair" -}}
  {{- end -}}
  {{- $own = dict "role" "verify" "component" (trimPrefix "sink-" .sink.component | printf "verify-%s") "path" (printf "%s.verify" .sink.path)
        "layers" (append $layers $pod) "sinkName" .sink.sinkName "flags" $flags "rules" (dict "source" .source.rules "sink" $sink.rules) -}}
{{- end -}}
{{- toJson $own -}}
{{- end -}}

{{/* redoline.check refuses a task that could not start, or could not scale. */}}
{{- define "redoline.check" -}}
{{- if not .settings.KAFKA_BROKERS -}}
  {{- fail "settings.KAFKA_BROKERS is required, such as kafka.kafka.svc:9092" -}}
{{- end -}}
{{- $side := ternary "SINK" "SOURCE" (eq .role "sink") -}}
{{- if not (hasKey .secrets $side) -}}
  {{- fail (printf "%s.secrets.%s is required: the database's URL, as a value or an existingSecret and its key" .path $side) -}}
{{- end -}}
{{- if and .settings.REGISTRY_URL .secrets.REGISTRY_URL -}}
  {{- fail (printf "%s has REGISTRY_URL both as a setting and as a secret; keep one" .path) -}}
{{- end -}}
{{- if eq .role "source" -}}
  {{- if not (or .settings.REGISTRY_URL .secrets.REGISTRY_URL) -}}
    {{- fail "source.settings.REGISTRY_URL is required, or source.secrets.REGISTRY_URL" -}}
  {{- end -}}
{{- end -}}
{{- if and (eq $side "SOURCE") (not (or .settings.TABLES .rules.source)) -}}
  {{- fail "source.settings.TABLES is required, unless source.rules list the tables" -}}
{{- end -}}
{{- if .scaled -}}
  {{- if eq (lower (default "" .settings.CONSISTENCY)) "transaction" -}}
    {{- fail (printf "%s: under CONSISTENCY=transaction one pod does all the work; turn autoscaling off" .path) -}}
  {{- end -}}
  {{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) -}}
    {{- fail (printf "%s.autoscaling: minReplicas is above maxReplicas" .path) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
