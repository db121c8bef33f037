{{- range include "redoline.tasks" . | fromJsonArray }}
---
apiVersion: apps/v1
kind: {{ if .staticMembership }}StatefulSet{{ else }}Deployment{{ end }}
metadata: {{- include "redoline.metadata" . | nindent 2 }}
spec:
  {{- if not .scaled }}
  replicas: {{ .replicas }}
  {{- end }}
  {{- if .staticMembership }}
  serviceName: {{ .name }}
  podManagementPolicy: Parallel
  {{- else }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- end }}
  selector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (deepCopy .labels) .podLabels | toYaml | nindent 8 }}
      {{- /* A task reads its files only when it starts. */}}
      annotations: {{- merge (dict "checksum/files" (list .rules .given | toJson | sha256sum)) .podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- /* The links to these Services would be variables that begin with REDOLINE_. */}}
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ .terminationGracePeriodSeconds }}
      securityContext: {{- toYaml .podSecurityContext | nindent 8 }}
      {{- range $key, $value := merge (pick . "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity") (pick $.Values "imagePullSecrets") }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if not .affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- toYaml .selector | nindent 20 }}
      {{- end }}
      containers:
        - name: redoline
          image: {{ printf "%s:%s" .image.repository (.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .image.pullPolicy }}
          args: {{ toJson .args }}
          env:
            - {name: REDOLINE_HTTP_ADDR, value: ":8080"}
            - {name: REDOLINE_DATA_DIR, value: /var/lib/redoline}
            {{- range $key, $value := .settings }}
            {{- /* Kubernetes expands $(NAME) and halves $$, and Oracle's names can hold a $. */}}
            - {name: REDOLINE_{{ $key }}, value: {{ replace "$" "$$" $value | quote }}}
            {{- end }}
            {{- range $key, $_ := .secrets }}
            - {name: REDOLINE_{{ $key }}_FILE, value: /etc/redoline/secrets/{{ $key }}}
            {{- end }}
            {{- range $side, $_ := .rules }}
            - {name: REDOLINE_{{ upper $side }}_RULES, value: /etc/redoline/rules/{{ $side }}.prm}
            {{- end }}
            {{- if .staticMembership }}
            - name: REDOLINE_INSTANCE_ID
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{- end }}
            {{- with .extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml .resources | nindent 12 }}
          securityContext: {{- toYaml .securityContext | nindent 12 }}
          volumeMounts:
            - {name: spill, mountPath: /var/lib/redoline}
            - {name: tmp, mountPath: /tmp}
            - {name: secrets, mountPath: /etc/redoline/secrets, readOnly: true}
            {{- if .rules }}
            - {name: rules, mountPath: /etc/redoline/rules, readOnly: true}
            {{- end }}
            {{- with .extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: spill
          emptyDir: { {{- with .spillSizeLimit }}sizeLimit: {{ quote . }}{{ end -}} }
        - name: tmp
          emptyDir: {}
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range $key, $secret := .secrets }}
              - secret:
                  name: {{ quote $secret.existingSecret }}
                  items:
                    - {key: {{ quote $secret.key }}, path: {{ quote $key }}}
              {{- end }}
        {{- if .rules }}
        - name: rules
          configMap: {name: {{ .name }}}
        {{- end }}
        {{- with .extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
