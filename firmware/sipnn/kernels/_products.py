"""Sums of products, added to outputs. Several at once share their loads, and stay in an FPU's registers."""

from ..language import ptrf


def four_by_four(
    af: ptrf, y: int, y_out: int, y_pixel: int, x: int, x_step: int, wf: ptrf, w: int, w_out: int, count: int
) -> None:
    """Four rows of weights, for four pixels that lie side by side."""
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = 0.0
    for at in range(w, w + count):
        x0 = af[x]
        x1 = af[x + 1]
        x2 = af[x + 2]
        x3 = af[x + 3]
        x += x_step
        weight = wf[at]
        a0 += weight * x0
        a1 += weight * x1
        a2 += weight * x2
        a3 += weight * x3
        weight = wf[at + w_out]
        b0 += weight * x0
        b1 += weight * x1
        b2 += weight * x2
        b3 += weight * x3
        weight = wf[at + 2 * w_out]
        c0 += weight * x0
        c1 += weight * x1
        c2 += weight * x2
        c3 += weight * x3
        weight = wf[at + 3 * w_out]
        d0 += weight * x0
        d1 += weight * x1
        d2 += weight * x2
        d3 += weight * x3
    _add_four(af, y, y_pixel, a0, a1, a2, a3)
    _add_four(af, y + y_out, y_pixel, b0, b1, b2, b3)
    _add_four(af, y + 2 * y_out, y_pixel, c0, c1, c2, c3)
    _add_four(af, y + 3 * y_out, y_pixel, d0, d1, d2, d3)


def one_by_four(
    af: ptrf,
    y: int,
    y_lane: int,
    one: ptrf,
    one_at: int,
    one_step: int,
    four: ptrf,
    at: int,
    step: int,
    lane: int,
    count: int,
) -> None:
    """One vector times four others, which start `lane` apart."""
    sum0 = sum1 = sum2 = sum3 = 0.0
    for _ in range(count):
        shared = one[one_at]
        sum0 += shared * four[at]
        sum1 += shared * four[at + lane]
        sum2 += shared * four[at + 2 * lane]
        sum3 += shared * four[at + 3 * lane]
        one_at += one_step
        at += step
    _add_four(af, y, y_lane, sum0, sum1, sum2, sum3)


def one_by_one(af: ptrf, y: int, x: int, x_step: int, wf: ptrf, w: int, count: int) -> None:
    total = 0.0
    for index in range(count):
        total += wf[w + index] * af[x + index * x_step]
    af[y] += total


def _add_four(af: ptrf, y: int, step: int, sum0: float, sum1: float, sum2: float, sum3: float) -> None:
    af[y] += sum0
    af[y + step] += sum1
    af[y + 2 * step] += sum2
    af[y + 3 * step] += sum3
