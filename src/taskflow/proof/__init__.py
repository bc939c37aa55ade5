"""Two trees and the checks go in, and a verdict comes out. Nothing here knows of tasks."""
