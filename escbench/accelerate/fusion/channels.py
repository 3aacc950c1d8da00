"""Batch norm's arithmetic for each channel. Torch runs it on a CPU, and Triton compiles it."""


def normalising(total, square, pivot, weight, bias, count, eps):  # type: ignore[no-untyped-def]
    """From the sums of each value's distance to `pivot`: moments about zero could cancel."""
    offset = total / count
    variance = square / count - offset * offset
    variance = variance * (variance > 0)
    mean, inverse = pivot + offset, (variance + eps).rsqrt()
    scale = weight * inverse
    return mean, variance * count / (count - 1), inverse, scale, bias - mean * scale


def through_statistics(total, centred, mean, inverse, scale, count):  # type: ignore[no-untyped-def]
    """The weight's gradient, and the slope * x + intercept that every input's gradient gains."""
    d_weight = centred * inverse
    slope = -scale * d_weight * inverse / count
    return d_weight, slope, -scale * total / count - slope * mean
