# Two replicas on a Redis of your own, for Slack's Socket Mode and Discord.
# Name your image below, put your settings and actions in the ConfigMap, and then:
#   kubectl create secret generic sayso --from-env-file=.env
#   kubectl apply -f manifests/kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: sayso
data:
  sayso.toml: |
    [routing]
    actions = ["actions.py"]
    allowed-actions = ["name-replica"]

    [access]
    allow = []  # The bot won't start until someone is allowed, such as "slack:members".

    [monitoring]
    host = "0.0.0.0"  # For the probes and Prometheus.

    [webhooks]
    host = "0.0.0.0"  # For the Service below. Nothing listens until there is an [alerts.NAME].
  actions.py: |
    import socket

    from routing import action


    @action(effect="read")
    def name_replica() -> str:
        """Say which replica of the bot answered."""
        return socket.gethostname()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sayso
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: sayso}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sayso}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      # serve.grace-seconds, and time to report what didn't finish.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: sayso}
      containers:
        - name: sayso
          image: sayso:0.1.0
          # The Secret needs REDIS_URL. Without it a pod stops, since it has nowhere to write,
          # rather than keep claims of its own.
          envFrom:
            - secretRef: {name: sayso}
          ports:
            - {name: monitoring, containerPort: 9464}
            - {name: webhooks, containerPort: 9465}
          startupProbe:
            httpGet: {path: /healthz, port: monitoring}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: monitoring}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: monitoring}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: bot, mountPath: /bot, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: bot
          configMap: {name: sayso}
        - name: tmp
          emptyDir: {}
---
# Alerts go to http://sayso:9465/alerts/NAME, inside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: sayso
spec:
  selector: {app.kubernetes.io/name: sayso}
  ports:
    - {name: webhooks, port: 9465, targetPort: webhooks}
  # A pod whose platform is away isn't ready, but still stores alerts.
  publishNotReadyAddresses: true
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sayso
spec:
  minAvailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: sayso}
