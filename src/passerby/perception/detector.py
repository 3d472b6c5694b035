"""People's boxes, from any object detector that transformers can load."""

from typing import Any

import numpy as np
import torch
from PIL import Image

from passerby.core.errors import InputError
from passerby.estimation.sort import overlaps
from passerby.perception.pretrained import hub, loading

_TWINS = 0.75  # overlap above which two boxes are of one person
_SMALLEST = 8  # pixels high


class Detector:
    """`name` is a model's id on the Hugging Face hub, or its folder. No code of its own is run."""

    def __init__(self, name: str, threshold: float) -> None:
        transformers = hub("finding people")
        with loading(name, "--detector"):
            self._model, report = _load(transformers, name)
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
        labels = {str(label).lower(): index for index, label in self._model.config.id2label.items()}
        if report["missing_keys"] or "person" not in labels:
            raise InputError(
                f"{name} is not a whole detector with a class `person`; choose another"
            )
        self._person, self._threshold = labels["person"], threshold

    @torch.inference_mode()
    def __call__(self, picture: Image.Image) -> np.ndarray:
        """[N, 4] left, top, right and bottom, from left to right."""
        outputs = self._model(**self._processor(images=picture, return_tensors="pt"))
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=self._threshold, target_sizes=[picture.size[::-1]]
        )
        order = found["scores"].argsort(descending=True)
        boxes = found["boxes"][order][found["labels"][order] == self._person].double().numpy()
        boxes = boxes.clip(0, picture.size * 2)
        boxes = boxes[(boxes[:, 2:] - boxes[:, :2] >= (1, _SMALLEST)).all(1)]
        boxes = boxes[~np.tril(overlaps(boxes, boxes) > _TWINS, -1).any(1)]
        return boxes[np.argsort(boxes[:, 0] + boxes[:, 2])]


def _load(transformers: Any, name: str) -> tuple[Any, dict[str, Any]]:
    """DETR's ResNet-50 is timm's, which needs torchvision. transformers' own is the same network
    under other names."""
    settings, _ = transformers.PretrainedConfig.get_config_dict(name)
    options: dict[str, Any] = {"output_loading_info": True, "use_safetensors": True}
    if (settings.get("model_type"), settings.get("backbone")) == ("detr", "resnet50"):
        backbone = transformers.ResNetConfig(out_features=["stage4"])
        plain = {key: value for key, value in settings.items() if "backbone" not in key}
        options["config"] = transformers.DetrConfig(**plain, backbone_config=backbone)
        options["key_mapping"] = _resnet_names()
    return transformers.AutoModelForObjectDetection.from_pretrained(name, **options)


def _resnet_names() -> dict[str, str]:
    names = {"conv1": "embedder.embedder.convolution", "bn1": "embedder.embedder.normalization"}
    for stage, blocks in enumerate((3, 4, 6, 3)):
        for block in range(blocks):
            old, new = f"layer{stage + 1}.{block}", f"encoder.stages.{stage}.layers.{block}"
            for index, (short, kind) in enumerate(
                (("conv", "convolution"), ("bn", "normalization"))
            ):
                names |= {f"{old}.{short}{n + 1}": f"{new}.layer.{n}.{kind}" for n in range(3)}
                names[f"{old}.downsample.{index}"] = f"{new}.shortcut.{kind}"
    return {f"model.{old}.": f"model.{new}." for old, new in names.items()}
