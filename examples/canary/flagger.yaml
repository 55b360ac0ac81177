# Flagger raises a canary to 30%, and holds it there until rag-monitor has a verdict on it.
#
# Change both `value`s in the commit that changes the application's label: an old value would be
# judged in the new one's place.
#
# Flagger sends no headers, so the token is the password in each URL. Fill in ${RAG_MONITOR_TOKEN}
# from a secret, as Flux's postBuild does. Whoever can read this Canary can read the token.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: shop
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  service:
    port: 8080
  analysis:
    interval: 1m
    threshold: 5
    stepWeight: 10
    maxWeight: 30
    webhooks:
      # Each gate answers 200 once the verdict is its own, and 409 until then.
      - name: answers are worse
        type: rollback
        url: http://flagger:${RAG_MONITOR_TOKEN}@rag-monitor.monitoring.svc:9724/api/v1/services/shop/canary/rollback
        timeout: 30s
        metadata: {label: prompt, value: v2}
      - name: answers are no worse
        type: confirm-promotion
        url: http://flagger:${RAG_MONITOR_TOKEN}@rag-monitor.monitoring.svc:9724/api/v1/services/shop/canary/promote
        timeout: 30s
        metadata: {label: prompt, value: v2}
