#include "model/formats/torchscript/code_check.h"

#include "model/core/error.h"
#include "model/formats/operator_policy.h"

#include <cctype>

namespace moduscope::torchscript {
namespace {

bool isWordLetter(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The printer writes an operator as `torch.save(` or `ops.aten.save(`. A model's own attribute
/// of that name (YOLO has `self.save`) is read but not called.
void checkSource(std::string_view source, const std::string& entry)
{
    std::string_view owner;
    for (size_t begin = 0; begin < source.size();) {
        size_t end = begin;
        while (end < source.size() && isWordLetter(source[end]))
            ++end;
        const std::string_view word = source.substr(begin, end - begin);
        if (reachesOutside(word) && owner != "def") {
            const bool isCalled = trimmed(source.substr(end, 256)).starts_with('(');
            if (isCalled || owner == "torch" || owner == "aten" || owner == "prim") {
                fail("refused: its code (", entry, ") uses the operator ", word,
                     ", which reaches files or other processes");
            }
        }
        owner = word.empty() ? owner : word;
        begin = end + 1;
    }
}

} // namespace

void checkCode(const ZipReader& archive)
{
    for (const std::string& name : archive.names()) {
        if (lowercase(name).ends_with(".py") && !name.starts_with("extra/"))
            checkSource(archive.read(name), name);
    }
}

} // namespace moduscope::torchscript
