#include "model/data/text/vocabulary.h"

#include "model/base/unicode.h"

#include <iomanip>

namespace moduscope {
namespace {

std::string byteTitle(unsigned char byte)
{
    return concat("<0x", std::hex, std::uppercase, std::setfill('0'), std::setw(2), int(byte), '>');
}

} // namespace

std::string Vocabulary::titleOf(int64_t id) const
{
    if (id < 0 || id >= std::ssize(pieces) || pieces[id].empty())
        return concat('<', id, '>');
    std::string_view piece = pieces[id];
    std::string title;
    if (isWordPiece && piece.size() > 1 && piece.front() == ' ')
        piece.remove_prefix(1);
    else if (isWordPiece && std::ispunct(static_cast<unsigned char>(piece.front())) == 0)
        title = "##";

    std::string copy(piece);
    const bool isWhole = takeCharacters(copy) == piece;
    for (const unsigned char byte : piece) {
        if (byte == ' ' || byte == '\n' || byte == '\t')
            title += byte == ' ' ? "␣" : byte == '\n' ? "↵" : "⇥";
        else if (byte < ' ' || byte == 0x7F || (byte > 0x7F && !isWhole))
            title += byteTitle(byte);
        else
            title += char(byte);
    }
    constexpr std::string_view noBreak = "\u00A0";
    for (size_t at = title.find(noBreak); at != title.npos; at = title.find(noBreak, at))
        title.replace(at, noBreak.size(), "⍽");
    return title;
}

Strings Vocabulary::titles(int64_t count) const
{
    Strings all;
    all.reserve(count);
    for (int64_t id = 0; id < count; ++id)
        all.push_back(titleOf(id));
    return all;
}

Strings Vocabulary::read(std::span<const int64_t> ids) const
{
    Strings texts;
    std::string pending;
    for (const int64_t id : ids) {
        pending += id >= 0 && id < std::ssize(pieces) ? pieces[id] : titleOf(id);
        texts.push_back(takeCharacters(pending));
    }
    if (!pending.empty())
        texts.back() += "�";
    return texts;
}

std::string Vocabulary::withOwnMask(std::string text) const
{
    constexpr std::string_view usual = "[MASK]";
    const std::string own(mask ? trimmed(pieces.at(*mask)) : usual);
    for (size_t at = text.find(usual); at != text.npos; at = text.find(usual, at + own.size()))
        text.replace(at, usual.size(), own);
    return text;
}

} // namespace moduscope
