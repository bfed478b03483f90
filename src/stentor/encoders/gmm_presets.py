"""Published settings of the GMM-UBM encoder, by name."""

from stentor.encoders.gmm_ubm import GmmUbmSettings

PRESETS: dict[str, GmmUbmSettings] = {
    # Hansen and Varadarajan (2009, section VI-A). They give no relevance factor; 16 is the custom.
    "lombard-2009": GmmUbmSettings(
        components=32,
        mel_bands=24,
        high_hz=7_600,
        cepstra=19,
        centroids=4,
        delta_order=0,
        remove_mean=False,
        relevance=16.0,
    ),
}
