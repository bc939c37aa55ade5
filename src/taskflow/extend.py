"""The public interface for toolsets in other packages. Every other module is internal."""

from taskflow.model.errors import TaskflowError
from taskflow.server.call import Call
from taskflow.server.toolset import Toolset

__all__ = ["Call", "TaskflowError", "Toolset"]
