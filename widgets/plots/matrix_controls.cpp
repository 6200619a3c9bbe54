#include "widgets/plots/matrix_controls.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>

namespace moduscope {

MatrixControls::MatrixControls(QWidget* parent)
    : QWidget(parent)
    , m_normalization(new QComboBox)
    , m_order(new QComboBox)
    , m_hideDiagonal(new QCheckBox(tr("Hide diagonal")))
    , m_boost(new QCheckBox(tr("Boost faint cells")))
{
    // In the order of the enums.
    m_normalization->addItems(
        {tr("Counts"), tr("Share of row"), tr("Share of column"), tr("Share of total")});
    m_order->addItems({tr("Order by id"), tr("Order by error"), tr("Group confused")});
    m_normalization->setObjectName("normalization");
    m_normalization->setAccessibleName(tr("Normalisation"));
    m_normalization->setToolTip(tr("On the diagonal, a share of the row is the recall,\n"
                                   "and a share of the column the precision."));
    m_order->setObjectName("classOrder");
    m_order->setAccessibleName(tr("Order of the classes"));
    m_order->setToolTip(tr("By id; with the largest share of mistakes first;\n"
                           "or so that classes that are confused sit together."));
    m_hideDiagonal->setObjectName("hideDiagonal");
    m_hideDiagonal->setToolTip(tr("The colours then span the mistakes alone."));
    m_boost->setObjectName("boostFaint");
    m_boost->setToolTip(tr("Colours follow the cube root, so that single mistakes show."));

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_normalization, 0, 0);
    layout->addWidget(m_order, 0, 1);
    layout->addWidget(m_hideDiagonal, 1, 0);
    layout->addWidget(m_boost, 1, 1);

    for (QComboBox* box : {m_normalization, m_order})
        connect(box, &QComboBox::currentIndexChanged, this, &MatrixControls::changed);
    connect(m_hideDiagonal, &QCheckBox::clicked, this, &MatrixControls::changed);
    connect(m_boost, &QCheckBox::clicked, this, [this] {
        m_isBoostChosen = true;
        emit changed();
    });
}

MatrixStyle MatrixControls::matrixStyle() const
{
    return {Normalization(m_normalization->currentIndex()), ClassOrder(m_order->currentIndex()),
            m_hideDiagonal->isChecked(), m_boost->isChecked()};
}

void MatrixControls::adaptTo(const IndexedMatrix& matrix)
{
    m_normalization->setEnabled(matrix.kind != IndexedMatrix::Kind::Difference);
    // Among tokens and pixels, one background class dwarfs all the others.
    if (!m_isBoostChosen)
        m_boost->setChecked(
            matrix.matrix.size() >= manyClasses
            || (matrix.unit != "sample" && matrix.kind != IndexedMatrix::Kind::Entities));
}

} // namespace moduscope
