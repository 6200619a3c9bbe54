#pragma once

#include "model/base/atomic_file.h"
#include "model/base/progress.h"
#include "model/core/tensor.h"

#include <fstream>
#include <optional>

namespace moduscope {

/// Collects the tensors of one batch after another on disk, and joins them into a safetensors
/// file, so that memory holds one batch however many there are. The header comes first and has
/// every shape, which is why the values cannot go straight to the file.
class Spool {
public:
    /// Its temporary file lies beside `target`.
    explicit Spool(const std::filesystem::path& target);

    /// Every batch must have the same names.
    void add(const NamedTensors& tensors, int64_t rows);

    struct Joined {
        std::string name;
        std::string dtype;
        Shape shape;
    };

    /// Joins as joinPasses() does.
    std::vector<Joined> write(std::ostream& stream, const Progress& progress = {});

private:
    struct Series {
        std::string name;
        /// Of its dtype, and empty.
        Tensor sample;
        // By batch.
        std::vector<Shape> shapes;
        std::vector<int64_t> offsets;
    };

    void copyJoined(const Series& series, std::optional<int64_t> axis, std::ostream& stream);

    AtomicFile m_place;
    std::fstream m_file;
    std::vector<Series> m_series;
    std::vector<int64_t> m_rows;
};

} // namespace moduscope
