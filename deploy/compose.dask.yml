# Runs the settled work on Dask:
#   docker compose -f docker-compose.yml -f deploy/compose.dask.yml up --scale dask-worker=4
# Whoever reaches Dask can run code on it, so none of its ports is published.
x-dask: &dask
  build: { context: ., args: { EXTRAS: "[dask]" } }
  restart: unless-stopped
  entrypoint: [dask]

services:
  dask-scheduler:
    <<: *dask
    command: [scheduler, --port, "8786", --no-dashboard]

  dask-worker:
    <<: *dask
    # Dask would take a window that is kept for a leak, and pause the worker.
    command: [worker, "tcp://dask-scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]

  workers:
    build: { context: ., args: { EXTRAS: "[dask]" } }
    environment: { COTERIE_DASK: "tcp://dask-scheduler:8786" }
