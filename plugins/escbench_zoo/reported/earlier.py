"""Baselines from the same papers as the compared systems."""

from __future__ import annotations

from functools import partial

import escbench


@escbench.reported("earlier")
def earlier() -> list[escbench.Reported]:
    """Earlier baselines"""
    classical = partial(
        escbench.Reported,
        year=2015,
        authors="Piczak",
        citation="ESC: Dataset for Environmental Sound Classification. ACM Multimedia",
        url="https://github.com/karolpiczak/paper-2015-esc-dataset",
        pretraining="",
        split="official",
    )
    soundnet = partial(
        escbench.Reported,
        year=2016,
        authors="Aytar et al.",
        citation="SoundNet: Learning Sound Representations from Unlabeled Video. NIPS",
        source="ESC-50's table of results",
        url="https://github.com/karolpiczak/ESC-50",
        pretraining="",
        split="official",
    )
    waveform = partial(
        escbench.Reported,
        year=2017,
        authors="Dai et al.",
        citation="Very Deep Convolutional Neural Networks for Raw Waveforms. ICASSP",
        url="https://arxiv.org/abs/1610.00087",
        pretraining="",
        split="other",
        note="Tested on fold 10 alone.",
    )
    return [
        classical(method="MFCC, k-NN", model="mfcc-knn", percent={"esc10": 66.7, "esc50": 32.2}),
        classical(method="MFCC, SVM", model="mfcc-svm", percent={"esc10": 67.5, "esc50": 39.6}),
        classical(
            method="MFCC, random forest",
            model="mfcc-forest",
            percent={"esc10": 72.7, "esc50": 44.3},
        ),
        soundnet(method="SoundNet, from scratch", model="soundnet", percent={"esc50": 51.1}),
        soundnet(method="SoundNet, five layers, from scratch", percent={"esc50": 65.0}),
        waveform(method="M5", model="m5", parameters=500_000, percent={"urbansound8k": 63.42}),
        waveform(method="M11", model="m11", parameters=1_800_000, percent={"urbansound8k": 69.07}),
    ]
