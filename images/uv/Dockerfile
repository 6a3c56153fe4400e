# docker build -f images/uv/Dockerfile --build-context hatch-patches=. images/app
ARG BASE=python:3.12-slim

# The tool has a stage of its own and is only ever mounted, so the image holds none of it.
FROM ${BASE} AS install-tool
RUN --mount=type=bind,from=hatch-patches,target=/hatch-patches \
    python3 -m venv /tool && /tool/bin/pip install --no-cache-dir /hatch-patches
RUN /tool/bin/pip install --no-cache-dir uv
# When a stage comes from its cache, buildah 1.28 mounts it as it was before its first step.
FROM install-tool AS tool

FROM ${BASE}
ENV VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH
WORKDIR /app
# With a lock file, copy uv.lock too and add --locked.
COPY pyproject.toml .
RUN --mount=type=bind,from=tool,source=/tool,target=/tool \
    /tool/bin/uv sync --active --no-dev --no-install-project --compile-bytecode --no-cache

COPY patches patches
RUN --mount=type=bind,from=tool,source=/tool,target=/tool /tool/bin/patches apply

COPY app.py .

# Keep this below the last install: a reinstall or an upgrade undoes a patch.
RUN --mount=type=bind,from=tool,source=/tool,target=/tool /tool/bin/patches verify
CMD ["python", "-m", "app"]
