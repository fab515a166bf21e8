#pragma once

#include <QtGlobal>

// Ends the program where the code's own logic is broken. Never use it on users' input.
// It is checked in builds with HEADROOM_ASSERTS, as in CI, and costs nothing in the others.
#ifdef HEADROOM_ASSERTS
#define HEADROOM_ASSERT(condition) ((condition) ? void() : qt_assert(#condition, __FILE__, __LINE__))
#else
#define HEADROOM_ASSERT(condition) static_cast<void>(false && (condition))
#endif
