FROM ubuntu:24.04
COPY . /tmp/fairdraw
RUN bash /tmp/fairdraw/setup.sh && rm -rf /tmp/fairdraw /var/lib/apt/lists/*
