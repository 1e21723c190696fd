#pragma once

/// A failure shows the whole text, a `QString`.
#define VERIFY_CONTAINS(text, words) QVERIFY2((text).contains(words), qPrintable(text))
