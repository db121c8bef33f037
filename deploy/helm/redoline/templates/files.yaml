{{- range include "redoline.tasks" . | fromJsonArray }}
{{- if .given }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "redoline.metadata" . | nindent 2 }}
data:
  {{- range $key, $value := .given }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
{{- if .rules }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "redoline.metadata" . | nindent 2 }}
data:
  {{- range $side, $text := .rules }}
  {{- dict (printf "%s.prm" $side) $text | toYaml | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
