# docker build --build-context hatch-patches=. images/dynamo
ARG BASE=python:3.12-slim

# The tool has a stage of its own and is only ever mounted, so the image holds none of it.
FROM ${BASE} AS install-tool
RUN --mount=type=bind,from=hatch-patches,target=/hatch-patches \
    python3 -m venv /tool && /tool/bin/pip install --no-cache-dir /hatch-patches
# When a stage comes from its cache, buildah 1.28 mounts it as it was before its first step.
FROM install-tool AS tool

FROM ${BASE}
ENV VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH
WORKDIR /app
COPY requirements.txt .
RUN python3 -m venv /opt/venv \
    && pip install --no-cache-dir --only-binary :all: -r requirements.txt \
    && pip install --no-cache-dir --no-deps ai-dynamo==1.6.1

# vLLM renamed a helper that Dynamo imports, so without this every worker dies as it starts.
RUN --mount=type=bind,from=tool,source=/tool,target=/tool \
    /tool/bin/patches apply --catalog --strict ai-dynamo/defer-engine-helpers

# Keep this below the last install: a reinstall or an upgrade undoes a patch.
RUN --mount=type=bind,from=tool,source=/tool,target=/tool \
    /tool/bin/patches verify --catalog --strict ai-dynamo/defer-engine-helpers
ENTRYPOINT ["python", "-m", "dynamo.vllm"]
