#pragma once

#include "model/transforms/transform.h"

#include <QMenu>

namespace moduscope {

class Document;

/// An entry for each transform in the registry. Those that the open file cannot take say why.
class TransformMenu : public QMenu {
    Q_OBJECT
public:
    TransformMenu(const Document& document, QWidget* parent);

signals:
    void chosen(const moduscope::Transform& transform);

private:
    void updateActions();

    const Document& m_document;
    std::vector<std::pair<QAction*, const Transform*>> m_entries;
};

} // namespace moduscope
