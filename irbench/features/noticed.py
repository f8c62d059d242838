"""What every result with notices offers."""

from irbench.core.notice import Notice


class Noticed:
    notices: tuple[Notice, ...]

    @property
    def warnings(self) -> list[str]:
        return [str(notice) for notice in self.notices if notice.level == "warning"]

    @property
    def notes(self) -> list[str]:
        return [str(notice) for notice in self.notices if notice.level == "note"]
