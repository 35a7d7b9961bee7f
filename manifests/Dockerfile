# From the repository's root: docker build -f manifests/Dockerfile -t sayso .
FROM python:3.11-slim AS build
ENV PATH=/opt/sayso/bin:$PATH SAYSO_CACHE_DIR=/opt/sayso/model
COPY . /src
RUN python -m venv /opt/sayso \
 && pip install --no-cache-dir --constraint /src/constraints.txt "/src[mcp]"
# Checking the built-in demo downloads the base model and leaves the merged one in the cache.
RUN SAYSO_STATE_DIR=/tmp/state sayso check

FROM python:3.11-slim
COPY --from=build /opt/sayso /opt/sayso
# The state folder is for the embedded server; with REDIS_URL nothing is written.
RUN useradd --uid 10001 --no-create-home sayso \
 && install -d -o sayso /var/lib/sayso
ENV PATH=/opt/sayso/bin:$PATH SAYSO_CACHE_DIR=/opt/sayso/model SAYSO_STATE_DIR=/var/lib/sayso
USER 10001
# Mount or copy sayso.toml and your actions here.
WORKDIR /bot
# Alerts, once the settings have a source and [webhooks] host = "0.0.0.0".
EXPOSE 9465
HEALTHCHECK --start-period=60s \
  CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/healthz')"]
ENTRYPOINT ["sayso"]
CMD ["serve"]
