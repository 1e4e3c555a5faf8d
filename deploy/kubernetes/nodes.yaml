# Gives each pod the name POD.nodes.NAMESPACE.svc.cluster.local.
apiVersion: v1
kind: Service
metadata:
  name: nodes
spec:
  clusterIP: None
  # A node that is recovering says so itself, and the proxy gives it no new sessions.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: stillframe
  ports:
    - {name: grpc, port: 7410}
    - {name: monitor, port: 7411}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: stillframe
spec:
  serviceName: nodes
  replicas: 3
  # No node needs another.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: stillframe
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stillframe
    spec:
      automountServiceAccountToken: false
      # A Service named stillframe would put its own STILLFRAME_ variables among the daemon's.
      enableServiceLinks: false
      # Above --drain-ms.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stillframe
          image: stillframe
          env:
            - name: STILLFRAME_NODE
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: STILLFRAME_TOKEN
              valueFrom:
                secretKeyRef: {name: tokens, key: token}
            - name: STILLFRAME_READ_TOKEN
              valueFrom:
                secretKeyRef: {name: tokens, key: read-token}
            - {name: STILLFRAME_TLS_CERT, value: /etc/tls/daemon.pem}
            - {name: STILLFRAME_TLS_KEY, value: /etc/tls/daemon.pem.key}
            - {name: STILLFRAME_MONITOR, value: "0.0.0.0:7411"}
            - {name: STILLFRAME_LOG_FORMAT, value: json}
            - {name: STILLFRAME_DRAIN_MS, value: "5000"}
            # Half of the limit below, as the daemon counts its data and not its process.
            - {name: STILLFRAME_MAX_MEMORY_BYTES, value: "2147483648"}
            - {name: STILLFRAME_MAX_DISK_BYTES, value: "17179869184"}
          ports:
            - {name: grpc, containerPort: 7410}
            - {name: monitor, containerPort: 7411}
          # `live` is served from the start, so no recovery is too long for these two.
          startupProbe:
            grpc: {port: 7411, service: live}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 7411, service: live}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 7411}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: tls}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
