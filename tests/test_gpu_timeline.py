"""Attribution, against an oracle that looks at every instant of a timeline by itself."""

import json
import random
from collections import namedtuple

import pytest
from profiles import build
from support import CASES, ROOT, run

KERNEL, MEMSET, COPY, MIGRATION, FAULT, ALLOCATION, CALL, WAIT = range(8)
HOST_ONLY, OVERLAPPED, DEVICE_ONLY, HOST_WAITING, IDLE = range(5)
NO_STREAM = 2**32 - 1
TICK = 10_000  # ns; work may end two ticks after a wait for it
END = 260
Span = namedtuple("Span", "start end correlation stream context tally work device")


def random_timeline(generator):
    devices = generator.randint(1, 8)
    spans = []
    for tally in range(generator.randint(1, 70)):
        work = generator.choices(range(8), [6, 1, 3, 1, 1, 1, 3, 4])[0]
        start = generator.randrange(200)
        end = start + generator.choice([0, 1, 2, 3, 5, 8, 20, 60])
        device = generator.randrange(devices)
        stream = generator.choice([1, 2, 3] if work <= COPY else [1, 2, NO_STREAM, NO_STREAM])
        context = generator.choice([device + 1] if work <= COPY else [0, device + 1])
        correlation = generator.randrange(work in (MIGRATION, FAULT), 25)
        spans.append(Span(start, end, correlation, stream, context, tally, work, device))
    return spans


def last_to_end(spans):
    return max(spans, key=lambda span: (span.end, -span.tally))


def waited_for(wait, running):
    """The rules of docs/gpu.md, in their order."""
    work = [span for span in running if span.work != MIGRATION]
    in_time = [span for span in work if span.end <= wait.end + 2]
    for candidates in (
        [span for span in work if span.correlation == wait.correlation != 0],
        [span for span in work if (span.context, span.stream) == (wait.context, wait.stream)],
        [span for span in in_time if span.context == wait.context],
        in_time,
        [span for span in running if span.end <= wait.end + 2],
    ):
        if candidates:
            return last_to_end(candidates)
    return None


def charge_paging(spans, charges):
    for paging in (span for span in spans if span.work in (FAULT, MIGRATION)):
        kernels = [
            span
            for span in spans
            if (span.work, span.device) == (KERNEL, paging.device)
            and span.start <= paging.start < span.end
        ]
        if kernels:
            charges[last_to_end(kernels).tally][2 if paging.work == FAULT else 3] += (
                paging.correlation
            )


def oracle(spans):
    split, kernel, transfer = [0] * 5, 0, 0
    devices = [[0, 0, 0] for _ in range(8)]
    charges = [[0, 0, 0, 0] for _ in spans]
    for now in range(END):
        here = [span for span in spans if span.start <= now < span.end]
        running = [span for span in here if span.work <= MIGRATION]
        waits = [span for span in here if span.work == WAIT]
        in_call = any(span.work >= ALLOCATION for span in here)
        if running:
            split[HOST_WAITING if waits else DEVICE_ONLY if in_call else OVERLAPPED] += TICK
        else:
            split[IDLE if in_call else HOST_ONLY] += TICK
        if any(span.work <= MEMSET for span in running):
            kernel += TICK
        elif running:
            transfer += TICK
        for wait in waits:
            if cause := waited_for(wait, running):
                charges[cause.tally][0] += TICK
                charges[wait.tally][0] += TICK
        for number, times in enumerate(devices):
            own = [
                s for s in spans if s.device == number and s.work <= MIGRATION and s.end > s.start
            ]
            before, after = [s for s in own if s.start <= now], [s for s in own if s.start > now]
            busy = [span for span in before if now < span.end]
            times[0] += TICK * bool(busy)
            times[1] += TICK * any(span.work <= MEMSET for span in busy)
            times[2] += TICK * bool(busy or (before and after))
            if before and after and not busy:
                charges[min(after, key=lambda s: (s.start, s.work, s.tally)).tally][1] += TICK
    charge_paging(spans, charges)
    return dict(
        late=0, kernel=kernel, transfer=transfer, split=split, devices=devices, charges=charges
    )


def attribute(cases):
    """Each case is a window and spans, in the order of their arrival."""
    program = build(CASES / "gpu" / "timeline.c", f"-I{ROOT}", "-D_GNU_SOURCE", link=())
    lines = []
    for window, spans in cases:
        lines.append(f"{window} {len(spans)} {END * TICK}")
        lines += [" ".join(map(str, (s.start * TICK, s.end * TICK, *s[2:]))) for s in spans]
    return [json.loads(line) for line in run(program, stdin="\n".join(lines)).stdout.splitlines()]


def delayed(spans, most, generator):
    """No span comes after more than `most` that start later."""
    ordered = sorted(spans, key=lambda span: (span.start, span.work, span.tally))
    places = [place + generator.uniform(0, most) for place in range(len(ordered))]
    return [span for _, span in sorted(zip(places, ordered, strict=True))]


@pytest.mark.parametrize("seed", range(3))
def test_random_timelines_match_the_oracle_in_any_order(seed):
    generator = random.Random(seed)
    timelines = [random_timeline(generator) for _ in range(50)]
    expected = [oracle(spans) for spans in timelines]
    assert all(sum(one["split"]) == END * TICK for one in expected)
    assert all(any(one["split"][part] for one in expected) for part in range(5))
    assert attribute((100, generator.sample(s, len(s))) for s in timelines) == expected
    for window in (1, 4, 17):
        assert attribute((window, delayed(s, window, generator)) for s in timelines) == expected


def test_records_past_the_window_are_counted_and_the_split_still_adds_up():
    generator = random.Random(9)
    timelines = [random_timeline(generator) for _ in range(50)]
    results = attribute((3, generator.sample(spans, len(spans))) for spans in timelines)
    assert sum(result["late"] > 0 for result in results) > 40
    for spans, result in zip(timelines, results, strict=True):
        assert sum(result["split"]) == END * TICK
        assert result["late"] > 0 or result == oracle(spans)


def test_a_wait_is_charged_to_its_own_stream():
    long, short = Span(0, 100, 1, 1, 1, 0, KERNEL, 0), Span(0, 30, 2, 2, 1, 1, COPY, 0)
    waits = [Span(10, 32, 3, 2, 1, 2, WAIT, 0), Span(50, 100, 4, NO_STREAM, 1, 3, WAIT, 0)]
    (result,) = attribute([(8, [*waits, short, long])])
    assert [charge[0] // TICK for charge in result["charges"]] == [50, 20, 20, 50]
    assert [part // TICK for part in result["split"]] == [END - 100, 28, 0, 72, 0]
