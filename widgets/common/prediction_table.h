#pragma once

#include <QTableView>

namespace moduscope {

class TextTableModel;

/// The likeliest classes or tokens with their probabilities as bars, in one or two lists side by
/// side. It is as high as its rows, and hidden without any.
class PredictionTable : public QTableView {
    Q_OBJECT
public:
    struct Entry {
        QString title;
        double probability = 0;
    };

    /// Without headers, it has one list and no header.
    PredictionTable(const char* name, const QStringList& headers = {});

    void setLists(const std::vector<std::vector<Entry>>& lists);
    void setHeader(const QString& first);

private:
    TextTableModel* m_rows;
};

} // namespace moduscope
