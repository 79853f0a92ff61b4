// Between these two, functions are compiled for the x86 extensions in the string `features`.
#pragma once

#define SELECTOPS_PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#define SELECTOPS_BEGIN_TARGET(features) \
  SELECTOPS_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define SELECTOPS_END_TARGET SELECTOPS_PRAGMA(clang attribute pop)
#else
#define SELECTOPS_BEGIN_TARGET(features) \
  SELECTOPS_PRAGMA(GCC push_options) SELECTOPS_PRAGMA(GCC target(features))
#define SELECTOPS_END_TARGET SELECTOPS_PRAGMA(GCC pop_options)
#endif
