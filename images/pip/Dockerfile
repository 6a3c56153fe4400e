# docker build -f images/pip/Dockerfile --build-arg TOOL=URL images/app
ARG BASE=python:3.12-slim
FROM ${BASE}
# Where hatch-patches is: a wheel's URL or path, or git+URL on a base that has git.
ARG TOOL
ENV PATH=/opt/venv/bin:$PATH
WORKDIR /app
COPY requirements.txt .
RUN python3 -m venv /opt/venv && pip install --no-cache-dir uv -r requirements.txt

# The tool stays in the mounted cache, and so does the Python that uv fetches for an older base.
COPY patches patches
RUN --mount=type=cache,target=/root/.cache XDG_DATA_HOME=/root/.cache \
    uvx --python '>=3.10' --from "$TOOL" patches apply

COPY app.py .

# Keep this below the last install: a reinstall or an upgrade undoes a patch.
RUN --mount=type=cache,target=/root/.cache XDG_DATA_HOME=/root/.cache \
    uvx --python '>=3.10' --from "$TOOL" patches verify
CMD ["python", "-m", "app"]
