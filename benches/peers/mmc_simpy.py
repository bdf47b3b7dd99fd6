"""M/M/c at load 0.9 on SimPy, with a process for each task: mmc_simpy.py SERVERS TASKS."""

import random
import statistics
import sys
from collections.abc import Generator

import simpy

SERVICE_RATE = 1000.0
Process = Generator[simpy.Event, object, None]


def task(env: simpy.Environment, servers: simpy.Resource, latencies: list[float]) -> Process:
    arrived = env.now
    with servers.request() as turn:
        yield turn
        yield env.timeout(random.expovariate(SERVICE_RATE))
    latencies.append(env.now - arrived)


def source(env: simpy.Environment, servers: int, tasks: int, latencies: list[float]) -> Process:
    resource = simpy.Resource(env, servers)
    rate = 0.9 * servers * SERVICE_RATE
    for _ in range(tasks):
        env.process(task(env, resource, latencies))
        yield env.timeout(random.expovariate(rate))


def main() -> None:
    random.seed(1)
    env = simpy.Environment()
    latencies: list[float] = []
    env.process(source(env, int(sys.argv[1]), int(sys.argv[2]), latencies))
    env.run()
    print(f"mean latency {statistics.fmean(latencies) * 1e3:.4f} ms")


if __name__ == "__main__":
    main()
