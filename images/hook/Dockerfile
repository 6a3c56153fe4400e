# docker build -f images/hook/Dockerfile --build-context hatch-patches=. images/app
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
# Dependencies come first: the hook runs before pip would install them.
COPY requirements.txt .
RUN python3 -m venv /opt/venv && pip install --no-cache-dir -r requirements.txt

COPY . .
RUN --mount=type=bind,from=hatch-patches,target=/hatch-patches \
    HATCH_PATCHES_PYTHON=/opt/venv pip install --no-cache-dir .

# Keep this below the last install. It also notices a cached wheel, for which no hook runs.
RUN --mount=type=bind,from=tool,source=/tool,target=/tool /tool/bin/patches verify --from app
CMD ["python", "-m", "app"]
