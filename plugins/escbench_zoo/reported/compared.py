"""Every row of TFCNN's Table 5 (Mu et al., 2021) and of SFFM's Table 3 (Zhao et al., 2023).

Where a table disagrees with the work that it quotes, the row has that work's figure, and its note
has the table's.
"""

from __future__ import annotations

import escbench

TFCNN = "TFCNN, Table 5"
SFFM = "SFFM, Table 3"
BOTH = f"{TFCNN}; {SFFM}"

SFFM_PAPER = (
    "An Environmental Sound Classification Algorithm Based on Multiscale Channel Feature Fusion. "
    "SciTePress"
)
ENVNET_PAPER = "Learning from Between-class Examples for Deep Sound Recognition. ICLR"


@escbench.reported("compared")
def compared() -> list[escbench.Reported]:
    """The comparison tables of TFCNN and SFFM"""
    row = escbench.Reported
    # fmt: off
    return [
        row(year=2015, authors="Piczak", method="Human listeners", human=True,
            percent={"esc10": 95.7, "esc50": 81.3}, pretraining="", split="other",
            citation="ESC: Dataset for Environmental Sound Classification. ACM Multimedia",
            source=f"the paper; {TFCNN}"),
        row(year=2015, authors="Piczak", method="Piczak-CNN", model="piczak-cnn",
            percent={"esc10": 80.25, "esc50": 64.55, "urbansound8k": 73.13},
            parameters=26_000_000, pretraining="", split="official",
            citation="Environmental Sound Classification with Convolutional Neural Networks. MLSP",
            source=f"the author's per-fold results; {BOTH}",
            url="https://github.com/karolpiczak/paper-2015-esc-convnet",
            note="The best of four variants on each dataset. SFFM prints 73.00 for ESC-10, which "
            "is a random forest's score, and 64.50 for ESC-50; TFCNN prints 65.0. Both print 73.7 "
            "for UrbanSound8K, another system's score."),
        row(year=2016, authors="Aytar et al.", method="SoundNet",
            percent={"esc50": 74.2}, pretraining="2M unlabelled videos", split="official",
            citation="SoundNet: Learning Sound Representations from Unlabeled Video. NIPS",
            source=TFCNN, url="https://arxiv.org/abs/1610.09001"),
        row(year=2017, authors="Dai et al.", method="M18", model="m18",
            percent={"urbansound8k": 71.68}, parameters=3_700_000, pretraining="", split="other",
            citation="Very Deep Convolutional Neural Networks for Raw Waveforms. ICASSP",
            source=f"the paper, Table 2; {BOTH}", url="https://arxiv.org/abs/1610.00087",
            note="Tested on fold 10 alone. SFFM prints 8.7M parameters, the size of a variant "
            "with dense layers."),
        row(year=2017, authors="Salamon and Bello", method="SB-CNN", model="sb-cnn",
            percent={"urbansound8k": 79.0}, parameters=241_000, pretraining="", split="official",
            citation="Deep Convolutional Neural Networks and Data Augmentation for Environmental "
            "Sound Classification. IEEE Signal Processing Letters 24(3)",
            source=TFCNN, url="https://arxiv.org/abs/1608.04363"),
        row(year=2018, authors="Tokozume et al.", method="EnvNet-v2, between-class",
            percent={"esc10": 89.4, "esc50": 81.8, "urbansound8k": 76.6},
            parameters=101_000_000, pretraining="", split="official", citation=ENVNET_PAPER,
            source=f"the authors' repository; {TFCNN}",
            url="https://github.com/mil-tokyo/bc_learning_sound",
            note="TFCNN prints 18M parameters, 81.6 for ESC-50, and the augmented variant's "
            "78.3 for UrbanSound8K."),
        row(year=2018, authors="Tokozume et al.", method="EnvNet-v2, between-class, augmented",
            model="envnet-v2", percent={"esc10": 91.4, "esc50": 84.9, "urbansound8k": 78.3},
            parameters=101_000_000, pretraining="", split="official", citation=ENVNET_PAPER,
            source="the authors' repository",
            url="https://github.com/mil-tokyo/bc_learning_sound"),
        row(year=2018, authors="Zhang et al.", method="Mixup CNN (Improved VGG8)",
            model="mixup-cnn", percent={"esc10": 91.7, "esc50": 83.9, "urbansound8k": 83.7},
            pretraining="",
            citation="Deep Convolutional Neural Network with Mixup for Environmental Sound "
            "Classification. PRCV",
            source=SFFM, url="https://arxiv.org/abs/1808.08405"),
        row(year=2018, authors="Li et al.", method="DS-CNN", model="ds-cnn",
            percent={"esc50": 82.8, "urbansound8k": 92.2}, parameters=580_000, pretraining="",
            citation="An Ensemble Stacked Convolutional Neural Network Model for Environmental "
            "Event Sound Recognition. Applied Sciences 8(7), 1152",
            source=TFCNN),
        row(year=2019, authors="Abdoli et al.", method="1D-CNN Gamma", model="gamma-cnn",
            percent={"urbansound8k": 89.0}, parameters=550_000, pretraining="",
            citation="End-to-End Environmental Sound Classification using a 1D Convolutional "
            "Neural Network. Expert Systems with Applications 136",
            source=TFCNN, url="https://arxiv.org/abs/1904.08990"),
        row(year=2019, authors="Su et al.", method="TSCNN-DS", model="tscnn-ds",
            percent={"urbansound8k": 97.2}, parameters=31_900_000, pretraining="", split="other",
            citation="Environment Sound Classification Using a Two-Stream CNN Based on "
            "Decision-Level Fusion. Sensors 19(7), 1733",
            source=f"the paper, Table 2; {TFCNN}",
            note="A mean over classes, which Guzhov et al. (2020) put down to unofficial splits. "
            "TFCNN prints 16.9M parameters; each of the two streams has 15.9M."),
        row(year=2020, authors="Su et al.", method="M-LM-C CNN6", model="cnn6",
            percent={"esc50": 85.6, "urbansound8k": 93.4}, parameters=11_300_000,
            citation="Performance Analysis of Multiple Aggregated Acoustic Features for "
            "Environment Sound Classification. Applied Acoustics 158, 107050",
            source=BOTH, note="The size is from TFCNN; SFFM prints 6.6M."),
        row(year=2020, authors="Mushtaq and Su", method="DCNN, augmented", model="dcnn",
            percent={"esc10": 94.94, "esc50": 89.28, "urbansound8k": 95.37}, parameters=3_200_000,
            citation="Environmental Sound Classification Using a Regularized Deep Convolutional "
            "Neural Network with Data Augmentation. Applied Acoustics 167, 107389",
            source=f"the abstract; {BOTH}", note="The size is from TFCNN; SFFM prints 3.0M."),
        row(year=2020, authors="Demir et al.", method="Pyramid CNN", model="pyramid-cnn",
            percent={"esc10": 94.8, "esc50": 81.4, "urbansound8k": 78.14},
            pretraining="VGG16, VGG19 and DenseNet201 weights",
            citation="A New Pyramidal Concatenated CNN Approach for Environmental Sound "
            "Classification. Applied Acoustics 170, 107520",
            source=f"the abstract; {TFCNN}"),
        row(year=2020, authors="Dong et al.", method="Two-Stream CNN", model="two-stream",
            percent={"urbansound8k": 95.8}, parameters=2_100_000,
            citation="Environment Sound Event Classification with a Two-Stream Convolutional "
            "Neural Network. IEEE Access, 125714-125721",
            source=TFCNN),
        row(year=2021, authors="Zhang et al.", method="ACRNN", model="acrnn",
            percent={"esc10": 93.7, "esc50": 86.1}, parameters=3_810_000, pretraining="",
            citation="Attention Based Convolutional Recurrent Neural Network for Environmental "
            "Sound Classification. Neurocomputing 453",
            source=SFFM, url="https://arxiv.org/abs/2007.07241"),
        row(year=2021, authors="Mushtaq et al.", method="NAA", model="naa",
            percent={"esc10": 99.04, "esc50": 97.57, "urbansound8k": 99.49},
            parameters=112_000_000, pretraining="ImageNet (not confirmed)",
            citation="Spectral Images Based Environmental Sound Classification Using CNN with "
            "Meaningful Data Augmentation. Applied Acoustics 172, 107581",
            source=SFFM),
        row(year=2021, authors="Luz et al.", method="Handcrafted+Deep", model="handcrafted-deep",
            percent={"urbansound8k": 96.16}, parameters=1_480_000,
            citation="Ensemble of Handcrafted and Deep Features for Urban Sound Classification. "
            "Applied Acoustics 175, 107819",
            source=f"the abstract; {SFFM}",
            note="SFFM prints 96.80 for UrbanSound8K, and 86.20 for ESC-50, a score on its urban "
            "noises only."),
        row(year=2021, authors="Mu et al.", method="TFCNN", model="tfcnn",
            percent={"esc50": 84.4, "urbansound8k": 93.1}, parameters=1_600_000, pretraining="",
            citation="Environmental sound classification using temporal-frequency attention "
            "based convolutional neural network. Scientific Reports 11",
            source="the paper, Table 5"),
        row(year=2023, authors="Inik", method="CNN+PSO", model="pso-cnn",
            percent={"esc10": 98.64, "esc50": 93.71, "urbansound8k": 98.45}, parameters=45_900_000,
            citation="CNN Hyper-parameter Optimization for Environmental Sound Classification. "
            "Applied Acoustics 202, 109168",
            source=f"the abstract; {SFFM}", note="SFFM prints 96.77 for ESC-50."),
        row(year=2023, authors="Zhao et al.", method="SFFM, comparison table", model="sffm",
            percent={"esc10": 96.11, "esc50": 95.9, "urbansound8k": 97.3}, parameters=440_000,
            pretraining="", citation=SFFM_PAPER, source="the paper, Table 3"),
        row(year=2023, authors="Zhao et al.", method="SFFM, ablation tables", model="sffm",
            percent={"esc10": 82.0, "esc50": 80.0, "urbansound8k": 96.7},
            pretraining="", citation=SFFM_PAPER, source="the paper, Tables 1 and 2",
            note="The paper gives its full model both sets of figures, and does not say why "
            "they differ."),
    ]
    # fmt: on
