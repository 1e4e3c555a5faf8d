# kubectl apply --kustomize deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stillframe

resources:
  - kubernetes/namespace.yaml
  - kubernetes/nodes.yaml
  - kubernetes/proxy.yaml

configMapGenerator:
  - name: proxy
    files:
      - haproxy/haproxy.cfg
      - kubernetes/nodes.cfg

images:
  - name: stillframe
    # Where you pushed the image.
    newName: registry.example.com/stillframe
    newTag: 0.1.0
