#include "model/base/unicode.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <unicode/utf8.h>

namespace moduscope {
namespace {

bool isGap(char16_t letter)
{
    return letter == u'_' || u_isUWhiteSpace(letter) != 0;
}

bool joinsWords(char16_t letter)
{
    return isGap(letter) || std::u16string_view(u"-/,.'’").find(letter) != std::u16string::npos;
}

} // namespace

std::string composed(std::string_view text)
{
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 128; }))
        return std::string(text);
    UErrorCode status = U_ZERO_ERROR;
    std::string result;
    icu::StringByteSink sink(&result);
    icu::Normalizer2::getNFCInstance(status)->normalizeUTF8(0, text, sink, nullptr, status);
    return result;
}

std::string spellingKey(std::string_view name)
{
    const icu::UnicodeString text = icu::UnicodeString::fromUTF8(composed(name)).foldCase();
    icu::UnicodeString key;
    for (int32_t start = 0, end = 0; start < text.length(); start = end) {
        while (end < text.length() && joinsWords(text[end]))
            ++end;
        if (end == start) {
            key += text[end++];
            continue;
        }
        const UChar32 before = start > 0 ? text.char32At(start - 1) : 0;
        const UChar32 after = end < text.length() ? text.char32At(end) : 0;
        const bool isMinus = text[end - 1] == u'-' && end - start > 1 && u_isdigit(after) != 0;
        if (u_isalnum(before) != 0 && u_isalnum(after) != 0 && !isMinus) {
            // Without it, "1-5" would be "15".
            if (u_isdigit(before) != 0 && u_isdigit(after) != 0)
                key += u'_';
            continue;
        }
        for (int32_t i = start; i < end; ++i) {
            const bool isFullStop = text[i] == u'.' && start > 0 && i + 1 == text.length();
            if (!isGap(text[i]) && !isFullStop)
                key += text[i];
        }
    }
    std::string result;
    return key.toUTF8String(result);
}

std::string takeCharacters(std::string& bytes)
{
    const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
    auto whole = int32_t(bytes.size());
    U8_TRUNCATE_IF_INCOMPLETE(data, 0, whole);
    std::string text;
    icu::UnicodeString::fromUTF8({bytes.data(), whole}).toUTF8String(text);
    bytes.erase(0, size_t(whole));
    return text;
}

} // namespace moduscope
