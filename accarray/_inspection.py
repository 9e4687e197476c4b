"""What the namespace can do, and on which devices."""

from ._data_types import isdtype
from ._devices import Device, DeviceLike, all_devices, as_device
from ._dtypes import BY_NAME, HALVES, DType, complex128, float64, int64


class Info:
    """The standard's inspection functions."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features that the namespace has."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """Where new arrays go."""
        return as_device(None)

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtype that each kind of new array has."""
        as_device(device)
        return {
            "real floating": float64,
            "complex floating": complex128,
            "integral": int64,
            "indexing": int64,
        }

    def devices(self) -> tuple[Device, ...]:
        """The devices that can hold arrays."""
        return all_devices()

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes of a kind. The standard does not let the halves be listed."""
        as_device(device)
        return {
            name: dtype
            for name, dtype in BY_NAME.items()
            if dtype not in HALVES and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    """The namespace's inspection functions."""
    return Info()
