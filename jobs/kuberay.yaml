# Starts a Ray cluster on Kubernetes, trains, and removes the cluster. Needs KubeRay 1.6 or later.
#
#   kubectl create configmap isotok-config --from-file=jobs/config.yaml
#   kubectl create secret generic isotok-storage --from-env-file=aws.env
#   kubectl apply -f jobs/kuberay.yaml
#
# KubeRay would offer tasks a container's whole memory, with the object store on top of it. So each
# group divides its limit: a fifth for the object store, 1 GiB for Ray itself, and the rest for
# `memory`. Change these numbers with the limits.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: isotok
spec:
  entrypoint: isotok train /etc/isotok/config.yaml
  backoffLimit: 2 # With run.work_dir in a bucket, each new try does only what is left.
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0" # The one in the image.
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # Counting goes to the workers. The head learns, so it needs the memory.
        disable-usage-stats: "true"
        object-store-memory: "6871318528" # 6553 MiB
        memory: "26414678016" # 25191 MiB
      template:
        spec:
          containers:
            - name: head
              image: isotok:latest # Built from jobs/Dockerfile; give your registry's name for it.
              envFrom:
                - secretRef: {name: isotok-storage, optional: true}
              resources:
                requests: {cpu: "8", memory: 32Gi}
                limits: {cpu: "8", memory: 32Gi}
              volumeMounts:
                - {name: config, mountPath: /etc/isotok}
          volumes:
            - name: config
              configMap: {name: isotok-config}
    workerGroupSpecs:
      - groupName: counters
        replicas: 4
        minReplicas: 1
        maxReplicas: 4
        rayStartParams:
          object-store-memory: "3435134976" # 3276 MiB
          memory: "12670992384" # 12084 MiB
        template:
          spec:
            containers:
              - name: worker
                image: isotok:latest
                envFrom:
                  - secretRef: {name: isotok-storage, optional: true}
                resources:
                  requests: {cpu: "8", memory: 16Gi}
                  limits: {cpu: "8", memory: 16Gi}
