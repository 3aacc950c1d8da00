"""A reconstruction of the pyramidal concatenated CNN (Demir et al., 2020)."""

import escbench
from escbench_zoo.pretrained.checkpoints import front_end
from escbench_zoo.pretrained.parts import OWN_FRONT_END, Embedding
from escbench_zoo.pretrained.pyramid import pretraining_of_all

BACKBONES = ("microsoft/resnet-18", "microsoft/resnet-50")


@escbench.model(
    "pyramid-cnn",
    title="Pyramid CNN",
    features=lambda backbones, pretraining: front_end(
        "pyramid-embedding", *backbones, pretraining=pretraining
    ),
    recipe=None,
    segments=escbench.Segments(frames=1),
    pretraining=pretraining_of_all,
    reconstruction=True,
    citation="Demir, Turkoglu, Aslan and Sengur, A New Pyramidal Concatenated CNN Approach for "
    "Environmental Sound Classification, Applied Acoustics, 2020",
    choices="Only the order of the stages is known. ResNet-18 and ResNet-50 stand in for the "
    "paper's VGG16, VGG19 and DenseNet201, which transformers lacks. Ours too: the STFT, "
    "subtracting each bin's lowest decile as noise, a pyramid of the whole picture and its "
    "quarters, keeping the best quarter of the features by F-score, and the linear kernel.",
)
def pyramid_cnn(
    feature: escbench.Feature, backbones: tuple[str, ...] = BACKBONES, pretraining: str = ""
) -> escbench.Estimator:
    """Frozen image networks on a pyramid of a denoised spectrogram, feature selection, an SVM."""
    from sklearn.feature_selection import SelectPercentile, VarianceThreshold
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    if not isinstance(feature, Embedding):
        raise escbench.UserError(OWN_FRONT_END)
    selection = VarianceThreshold(), StandardScaler(), SelectPercentile(percentile=25)
    return escbench.Estimator(make_pipeline(*selection, SVC(kernel="linear")))
