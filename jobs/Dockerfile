# An image for the head and the workers of a Ray cluster. From the root of the repository:
#
#   docker build -f jobs/Dockerfile -t isotok .

FROM python:3.11-bookworm AS build
WORKDIR /source
COPY pyproject.toml CMakeLists.txt constraints.txt LICENSE README.md ./
COPY core core
COPY trainer trainer
RUN python -m venv /opt/isotok \
    && /opt/isotok/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
# KubeRay's health probes call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 ray
COPY --from=build /opt/isotok /opt/isotok
ENV PATH=/opt/isotok/bin:$PATH RAY_USAGE_STATS_ENABLED=0
# KubeRay starts Ray from a login shell, which resets PATH.
RUN ln -s /opt/isotok/bin/ray /opt/isotok/bin/isotok /usr/local/bin/
USER ray
WORKDIR /home/ray
CMD ["isotok", "--help"]
