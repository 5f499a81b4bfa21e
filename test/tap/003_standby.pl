# A streaming standby answers during writes, and takes writes once it is promoted.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use ShapeTest;
use Test::More;

my $primary = start_node('primary', allows_streaming => 1);
my $standby = PostgreSQL::Test::Cluster->new('standby');

# Replay then also compares each page with the primary's.
$primary->append_conf('postgresql.conf', 'wal_consistency_checking = generic');
$primary->reload;
$primary->safe_psql('postgres', q{SELECT pg_create_physical_replication_slot('standby', true)});
$primary->backup('start');
$standby->init_from_backup($primary, 'start', has_streaming => 1);
$standby->append_conf('postgresql.conf', "max_standby_streaming_delay = -1\nprimary_slot_name = standby");
$standby->start;

for my $class (@CLASSES)
{
    my $db = use_class($primary, $class);

    $primary->safe_psql($db, $CREATE_INDEX);
    $primary->wait_for_catchup($standby);

    my $churn = start_churn($primary, $class);

    for my $turn (1 .. 8)
    {
        wait_for_rows($primary, $db, 100);
        is($standby->safe_psql($db, "SELECT check_searches($turn * 8, 8)"), 8, "$db: turn $turn");
    }
    like(($standby->psql($db, q{SELECT shape_index_check('t_shape')}))[2], qr/verify => false/, "$db: no verifying");
    is(stop_churn($churn), '', "$db: the primary met no error");
}

$primary->wait_for_catchup($standby);
$standby->promote;
for my $class (@CLASSES)
{
    $standby->safe_psql($class->{name}, 'INSERT INTO t (v) SELECT v FROM stock; VACUUM t');
    check_index($standby, $class->{name}, 'whole after promotion');
}

done_testing();
