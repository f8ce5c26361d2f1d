"""What an instructor hands out: releases, platform exports, a new course and the demo."""
